#pragma once

#include "model/fitted_esn.hpp"
#include "reservoir/windows.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Whether these targets have few enough gaps to be fed back in a first fit. Each gap is bridged
/// with the last known value, and the rows just after it are not fitted: a third must be left.
bool can_feed_back(const SeriesView& targets);

/// Checked data as rows for a model's readouts. The model and the data must outlive it.
class TrainingRows {
 public:
  /// `first_series` is the data's place among all that the model has seen. If `continues`, its one
  /// series goes on from the model's state; otherwise each starts from zero.
  TrainingRows(const FittedESN& model, const CheckedData& data, Index first_series, bool continues);

  /// How many rows count in the fit.
  Index count() const { return count_; }

  /// One member's rows, valid until another's are asked for. If they fit one window, later passes
  /// do not run the reservoir again.
  TrainingSet of(Index member);

  /// Moves a model to the data's end, once every member's rows have been passed over.
  void move_to_end(FittedESN& model) const;

 private:
  bool is_outlier(const Batch& weights, Index series, Index row, double value, Index col) const;
  Matrix fed_back_outputs(Index series) const;
  void build_drive(Index series);
  void skip_missing_targets(Index series);
  double weight(Index series, Index step) const;
  Samples samples(Matrix& table, const std::vector<FeatureWindows::Span>& spans) const;

  const FittedESN& model_;
  const CheckedData& data_;
  ReadoutTraits traits_;
  Index first_series_;
  Index first_step_;
  Vector start_, end_;
  Batch drives_;
  std::vector<Matrix> built_drives_;
  std::vector<std::vector<char>> skipped_;  ///< For each series, the rows not to be fitted.
  Index count_ = 0;
  std::optional<FeatureWindows> windows_;
  Index windows_member_ = -1;
};

}}
