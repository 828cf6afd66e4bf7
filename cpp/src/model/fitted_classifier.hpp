#pragma once

#include "echogate/model/classifier.hpp"
#include "model/calibration.hpp"
#include "readout/readout.hpp"
#include "reservoir/dilated_reservoirs.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What "auto" stands for, given the other options. Throws std::invalid_argument if they ask for
/// threshold pooling and for a reservoir that it does not use.
Pooling pooling_of(const ClassifierOptions& options);

/// The reservoir under mean or last pooling. Throws std::invalid_argument if it cannot work.
ReservoirOptions plain_reservoir_of(const ClassifierOptions& options, Index inputs);

/// Turns sequences into rows of features.
struct SequenceFeatures {
  Pooling pooling = Pooling::mean;
  bool bidirectional = false;
  Scaler scaler = {};
  std::optional<Reservoir> plain = {};            ///< Under mean or last pooling.
  std::optional<DilatedReservoirs> dilated = {};  ///< Under threshold pooling,
  Scaler feature_scaler = {};                     ///< with this on its features, once it is known.

  Index count() const;

  /// How many sequences to pool at a time, so that memory does not grow with their number.
  Index window_rows() const { return round_up(divide_up(Index{1} << 20, count()), 64); }

  /// Writes a row for each sequence. They have been checked, and have no padding.
  void write(const Batch& sequences, MatrixRef<double> rows) const;

  /// Applies `feature_scaler`.
  void scale(MatrixRef<double> rows) const;
};

struct FittedClassifier {
  Schema schema;
  Value labels;
  SequenceFeatures features;
  FittedReadout readout;
  double sharpness = 1;
  ClassRegions regions;
};

/// Sequences that have been checked and have no padding, each with a class and a weight.
struct LabelledSequences {
  Batch sequences;
  std::vector<Index> classes;
  Vector weights;
  Index class_count = 0;
};

FittedClassifier train_classifier(const ClassifierOptions& options, const LabelledSequences& data);

/// A row of scores for each row of features.
Matrix class_scores(const ConstMatrixRef<double>& features, const LinearModel& model);

}}
