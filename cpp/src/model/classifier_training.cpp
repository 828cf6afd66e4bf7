#include <numeric>

#include "core/memory.hpp"
#include "core/outliers.hpp"
#include "core/parallel.hpp"
#include "model/fitted_classifier.hpp"
#include "readout/leave_one_out.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The least-squares table of some of the sequences: pooled features, and one-hot classes.
struct ClassTable {
  ClassTable(const SequenceFeatures& features, const LabelledSequences& data,
             const std::vector<Index>& chosen)
      : table(large_matrix(size_of(chosen), Columns{features.count(), data.class_count}.padded(),
                           "the pooled features")),
        samples{{features.count(), data.class_count}, table, {}} {
    Batch sequences;
    for (const Index index : chosen) sequences.push_back(data.sequences[index]);
    features.write(sequences, samples.columns.features_of(table));
    std::vector<Index> seen(data.class_count, 0);
    for (Index row = 0; row < size_of(chosen); ++row) {
      const Index its_class = data.classes[chosen[row]];
      samples.columns.complete_row(&table(row, 0), true, [&](Index k) { return k == its_class; });
      // Numbering sequences within their class puts half of each class in each fold.
      samples.entries.push_back({row, data.weights[chosen[row]], seen[its_class]++, 0});
    }
  }
  ClassTable(const ClassTable&) = delete;
  ClassTable& operator=(const ClassTable&) = delete;

  auto features() { return samples.columns.features_of(table); }

  Matrix table;
  Samples samples;
};

/// Each sequence's scores from the half of the data that it is not in.
Matrix other_half_scores(const FittedReadout& readout, ClassTable& rows) {
  std::array<Matrix, 2> by_half;
  parallel_for(2, std::pow(static_cast<double>(rows.table.cols()), 3), [&](Index half) {
    FittedReadout part{{}, nullptr, {readout.summaries[half]}};
    solve(StandardRidge(readout.penalty.value_or(0)), part);
    by_half[half] = class_scores(rows.features(), part.linear);
  });
  for (const Samples::Entry& entry : rows.samples.entries) {
    if (entry.fold() == 0) by_half[0].row(entry.row) = by_half[1].row(entry.row);
  }
  return by_half[0];
}

/// Means of states are nearly collinear, and may need a penalty that only QR can resolve.
void train_on_plain_states(FittedClassifier& fit, const ClassifierOptions& options,
                           const LabelledSequences& data, const std::vector<Index>& used) {
  const Index inputs = fit.features.scaler.cols();
  const ReservoirOptions plain = plain_reservoir_of(options, inputs);
  const Columns columns{Layout(plain, inputs).features.count * (options.bidirectional ? 2 : 1),
                        data.class_count};
  require_room_to_solve(columns, 1, "");
  fit.features.plain.emplace(
      plain, inputs, Reservoir::draw(plain, inputs, Random(resolve_seed(options.random_state))));

  ClassTable rows(fit.features, data, used);
  fit.readout.summaries.assign(2, LeastSquares::loose(columns));
  train(StandardRidge(options.reg), fit.readout, TrainingSet::of(rows.samples));
  require_finite(fit.readout);
  fit.sharpness = calibrated_sharpness(other_half_scores(fit.readout, rows), rows.samples);
  fit.readout.summaries.clear();
}

/// The automatic number of units. The readout's cost for each sequence grows with the number of
/// sequences, so the units fall just fast enough to keep the total cost for each about level.
Index automatic_units(Index sequences) {
  const double units = 2048 * std::pow(400 / static_cast<double>(sequences), 1.5);
  return std::clamp<Index>(std::lround(units) / 64 * 64, 320, 2048);
}

/// About `count` of the sequences, in which every class has its share and at least one.
std::vector<Index> stratified(std::vector<Index> used, const std::vector<Index>& classes,
                              Index count) {
  std::stable_sort(used.begin(), used.end(),
                   [&](Index a, Index b) { return classes[a] < classes[b]; });
  std::vector<Index> chosen;
  for (Index place = 0; place < size_of(used); ++place) {
    const bool opens_class = place == 0 || classes[used[place]] != classes[used[place - 1]];
    if (opens_class || place * count % size_of(used) < count) chosen.push_back(used[place]);
  }
  return chosen;
}

/// Scales features to zero mean and nearly unit deviation. A twentieth of the mean deviation of its
/// kind is added to a feature's own, so that one which hardly varies is not blown up.
Scaler threshold_feature_scaler(const ConstMatrixRef<double>& features) {
  Scaler scaler{Vector::Zero(features.cols()), Vector::Zero(features.cols())};
  const auto rows = static_cast<double>(features.rows());
  const Index units = features.cols() / features_per_unit;
  parallel_blocks(features.cols(), units, static_cast<double>(features.size()),
                  [&](Index first, Index count) {
                    auto mean = flat(scaler.offset).segment(first, count);
                    auto scale = flat(scaler.scale).segment(first, count);
                    const auto kind = features.middleCols(first, count);
                    for (Index row = 0; row < kind.rows(); ++row) mean += flat(kind.row(row));
                    mean /= rows;
                    for (Index row = 0; row < kind.rows(); ++row) {
                      scale += (flat(kind.row(row)) - mean).square();
                    }
                    scale = (scale / rows).sqrt();
                    scale += std::max(scale.mean() / 20, 1e-6);
                  });
  return scaler;
}

/// Divides each weight by the mean weight in its class, and returns those means.
Vector split_off_class_weights(LabelledSequences& data, const std::vector<Index>& used) {
  Vector sums = Vector::Zero(data.class_count);
  Vector members = Vector::Zero(data.class_count);
  for (const Index index : used) {
    sums[data.classes[index]] += data.weights[index];
    members[data.classes[index]] += 1;
  }
  Vector means = sums.array() / members.array().max(1);
  for (const Index index : used) data.weights[index] /= means[data.classes[index]];
  return means;
}

void train_on_thresholds(FittedClassifier& fit, const ClassifierOptions& options,
                         LabelledSequences data, const std::vector<Index>& used) {
  const Index count = size_of(used);
  const Index units = options.res_size.empty() ? automatic_units(count) : options.res_size[0];
  require(units >= 1, "res_size must be at least 1, got ", units);
  const double width =
      static_cast<double>(units) * features_per_unit * (options.bidirectional ? 2 : 1);
  const bool dual = static_cast<double>(count) <= width;
  const double side = std::min(static_cast<double>(count), width);
  require_memory(sizeof(double) * width * (side + 1000), join("a readout of ", width, " features"));

  SequenceFeatures& features = fit.features;
  Batch examples;
  for (const Index index : used) examples.push_back(data.sequences[index]);
  features.dilated.emplace(
      DilatedReservoirs::draw(units, options.bidirectional, examples, features.scaler,
                              Random(resolve_seed(options.random_state))),
      features.scaler.cols(), options.dtype.value_or(Precision::float32));

  // Ridge on this many features fits every row whatever its weight, so a class's weight would be
  // lost on it. It multiplies the class's probability instead.
  const Vector class_weights =
      options.reg ? Vector::Ones(data.class_count) : split_off_class_weights(data, used);
  // Scales, penalty and calibration come from all the sequences, or from a sample of many.
  ClassTable checked(
      features, data,
      dual ? used : stratified(used, data.classes, std::clamp<Index>(count / 8, 512, 4096)));
  features.feature_scaler = threshold_feature_scaler(checked.features());
  features.scale(checked.features());

  // Stronger penalties can lower the squared error, but only by shrinking to the largest class.
  std::vector<double> penalties{0.001 * width, 0.02 * width, 0.3 * width};
  if (options.reg) penalties = {*options.reg};
  const auto for_each_window = [&](const auto& visit) {
    for (Index first = 0; first < count; first += features.window_rows()) {
      const auto end = used.begin() + std::min(count, first + features.window_rows());
      if (!visit(ClassTable(features, data, {used.begin() + first, end}).samples)) return;
    }
  };
  ValidatedRidge ridge = dual ? dual_ridge(checked.samples, penalties)
                              : primal_ridge({checked.samples.columns, count, for_each_window},
                                             checked.samples, penalties);
  fit.readout.linear = std::move(ridge.model);
  fit.readout.penalty = ridge.penalty;
  require_finite(fit.readout);
  fit.sharpness = calibrated_sharpness(ridge.left_out, checked.samples);
  fit.readout.linear.intercept.array() +=
      (class_weights.array() / class_weights.maxCoeff()).max(1e-100).log() / fit.sharpness;
  if (!options.reg) fit.regions = ClassRegions::of(checked.samples);
}

}  // namespace

FittedClassifier train_classifier(const ClassifierOptions& options, const LabelledSequences& data) {
  FittedClassifier fit;
  fit.features = {pooling_of(options), options.bidirectional};
  const Index inputs = data.sequences.front().cols();
  fit.features.scaler = Scaler::identity(inputs);
  if (options.standardize) {
    refuse_outliers(Extremes::of(data.sequences), "X");
    fit.features.scaler = Scaler::for_inputs(Moments::of(data.sequences));
    fit.features.scaler.scale *= std::sqrt(static_cast<double>(inputs));
  }
  std::vector<Index> used;
  for (Index index = 0; index < data.weights.size(); ++index) {
    if (data.weights[index] > 0) used.push_back(index);
  }
  if (fit.features.pooling == Pooling::thresholds) {
    train_on_thresholds(fit, options, data, used);
  } else {
    train_on_plain_states(fit, options, data, used);
  }
  return fit;
}

}}
