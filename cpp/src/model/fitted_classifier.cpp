#include "model/fitted_classifier.hpp"

#include "core/parallel.hpp"
#include "core/product.hpp"
#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The first option that describes a plain reservoir; null if there is none.
const char* plain_option_given(const ClassifierOptions& options) {
  if (!options.reservoir_driver.empty()) return "reservoir_driver";
  if (!options.reservoir.empty()) return "reservoir";
  if (!options.input_layer.empty()) return "input_layer";
  if (!options.bias.empty()) return "bias";
  if (!options.states_type.empty()) return "states_type";
  if (options.res_size.size() > 1) return "a list for res_size";
  return options.res_size == std::vector<Index>{0} ? "res_size=0" : nullptr;
}

}  // namespace

Pooling pooling_of(const ClassifierOptions& options) {
  const char* const given = plain_option_given(options);
  if (given == nullptr) {
    return options.pooling == Pooling::automatic ? Pooling::thresholds : options.pooling;
  }
  require(options.pooling != Pooling::thresholds,
          "pooling=\"thresholds\" draws reservoirs of its own, so it cannot take ", given,
          ": leave that at \"auto\", or pool by \"mean\" or \"last\"");
  return options.pooling == Pooling::automatic ? Pooling::mean : options.pooling;
}

ReservoirOptions plain_reservoir_of(const ClassifierOptions& options, Index inputs) {
  ReservoirOptions usual;
  usual.res_size = 300;
  usual.reservoir_driver = RNN{"tanh", 0.5};
  usual.reservoir = RandSparse{0.8};
  usual.input_layer = ScaledRand{0.35};
  usual.bias = ScaledRand{0.6};
  usual.states_type = ExtendedStates{};

  ReservoirOptions plain = usual;
  if (!options.res_size.empty()) plain.res_size = options.res_size;
  if (!options.reservoir_driver.empty()) plain.reservoir_driver = options.reservoir_driver;
  if (!options.reservoir.empty()) plain.reservoir = options.reservoir;
  if (!options.input_layer.empty()) plain.input_layer = options.input_layer;
  if (!options.bias.empty()) plain.bias = options.bias;
  if (!options.states_type.empty()) plain.states_type = options.states_type;
  plain.wiring = options.wiring;
  plain.dtype = options.dtype.value_or(Precision::float64);
  refuse_unused_options(plain, usual);

  // A classifier's file holds no state, so its size does not bound the memory that a delay needs.
  constexpr Index most_remembered = 1'000'000;
  const Index remembered = Layout(plain, inputs).units.first;
  require(remembered <= most_remembered, "a classifier's Delays may remember at most ",
          most_remembered, " values, got ", remembered, ": lower the count or the stride");
  return plain;
}

Index SequenceFeatures::count() const {
  if (dilated) return dilated->feature_count();
  return plain ? plain->size(Signal::features) * (bidirectional ? 2 : 1) : 0;
}

void SequenceFeatures::write(const Batch& sequences, MatrixRef<double> rows) const {
  const BridgedSequences bridged(sequences, scaler);
  if (dilated) {
    dilated->pool(bridged.all(), scaler, rows);
    if (feature_scaler.cols() > 0) scale(rows);
  } else if (plain) {
    // A row is the forward features, then the backward ones: two rows of half the width.
    std::vector<Piece> pieces;
    for (const Sequence& sequence : bridged.all()) {
      pieces.push_back({sequence.values, size_of(pieces)});
      if (bidirectional) pieces.push_back({sequence.values.reversed(), size_of(pieces)});
    }
    Matrix pooled(rows.rows(), rows.cols());
    Destination destination{pooled.data(), plain->size(Signal::features)};
    destination.rows_kept = pooling == Pooling::mean ? RowsKept::mean : RowsKept::last;
    run(*plain, scaler, pieces, destination, {0, false});
    require<NumericalError>(pooled.allFinite(), diverged_message);
    rows = pooled;
  }
}

void SequenceFeatures::scale(MatrixRef<double> rows) const {
  const ArrayOf<double> factors = feature_scaler.scale.array().inverse();
  parallel_blocks(rows.rows(), 16, static_cast<double>(rows.size()), [&](Index first, Index size) {
    for (Index row = first; row < first + size; ++row) {
      flat(rows.row(row)) = (flat(rows.row(row)) - feature_scaler.offset.array()) * factors;
    }
  });
}

Matrix class_scores(const ConstMatrixRef<double>& features, const LinearModel& model) {
  Matrix scores = model.intercept.transpose().replicate(features.rows(), 1);
  const Matrix weights = model.weights.transpose();
  const auto work = static_cast<double>(features.size() * (weights.cols() + 8));
  parallel_blocks(features.rows(), 24, work, [&](Index first, Index count) {
    multiply<double>(scores.middleRows(first, count), features.middleRows(first, count), weights,
                     Update::add);
  });
  return scores;
}

}}
