// The stages of a fit on a table: encode, split, train, calibrate, and rank the columns.

#include <algorithm>
#include <numeric>

#include "core/rare_events.hpp"
#include "nn/ensemble.hpp"
#include "table/fitted_table.hpp"
#include "table/importances.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

Index chosen_bins(const TableOptions& options, Index rows) {
  return options.n_bins.value_or(std::clamp<Index>(rows / 100, 2, 128));
}

Index chosen_networks(const TableOptions& options, Index rows) {
  return options.n_networks.value_or(rows <= 10'000 ? 4 : 2);
}

nn::TableNetworkOptions architecture_for(const FittedTable& fit, Index outputs) {
  const TableOptions& options = fit.options;
  nn::TableNetworkOptions network{{},
                                  {},
                                  options.embedding_size,
                                  options.hidden_size,
                                  outputs,
                                  options.n_blocks,
                                  options.dropout};
  if (fit.context.cols() > 0) network.context_size = fit.context.cols();
  network.norm = options.norm;
  for (const Index col : used_columns(fit.columns)) {
    const ColumnEncoding& column = fit.columns[col];
    network.categories.push_back(
        column.is_categorical() ? std::max<Index>(1, size_of(column.categories)) : 0);
    network.bins.push_back(column.bins());
  }
  return network;
}

template <class T>
nn::Examples<T> coded_examples(const FittedTable& fit, const TableRows& set) {
  const Eigen::Map<const Matrix> weights(set.weights.data(), set.size(), 1);
  const Matrix relative = weights / weights.maxCoeff();
  return {TableEncoder(fit.columns, set.X).encode<T>(set.rows),
          scaled_rows<T>(set.y, "y", fit.targets, set.rows),
          scaled_rows<T>(set.context, "context", fit.context, set.rows),
          (relative / relative.mean()).cast<T>()};
}

/// The value below which a new one falls with probability `level`, from (value, weight) pairs.
/// With equal weights, the k-th of n values stands at level k / (n + 1).
double predictive_quantile(std::vector<std::pair<double, double>> values, double level) {
  std::sort(values.begin(), values.end());
  double total = 0;
  for (const auto& entry : values) total += entry.second;
  const double unseen = total / static_cast<double>(values.size());
  const double wanted = level * (total + unseen);
  double below = unseen / 2;
  double previous_place = 0;
  double previous = values.front().first;
  for (const auto& [value, weight] : values) {
    const double place = below + (weight / 2);
    if (place >= wanted)
      return previous + ((value - previous) * (wanted - previous_place) / (place - previous_place));
    below += weight;
    previous_place = place;
    previous = value;
  }
  return previous;
}

/// What to add to each predicted quantile so that its share of the held-out targets lies below it.
template <class T>
Vector quantile_offsets(const FittedTable::Networks<T>& networks,
                        const std::vector<nn::Examples<T>>& held_out,
                        const std::vector<double>& levels) {
  const Index outputs = networks.front().output_size();
  std::vector<std::vector<std::pair<double, double>>> errors(outputs);
  for (Index index = 0; index < size_of(networks); ++index) {
    const nn::Examples<T>& rows = held_out[index];
    const MatrixOf<T> predicted = networks[index](rows.x, rows.context_view());
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index col = 0; col < outputs; ++col) {
        errors[col].emplace_back(rows.y(row, col / size_of(levels)) - predicted(row, col),
                                 rows.weights(row, 0));
      }
    }
  }
  Vector offsets(outputs);
  for (Index col = 0; col < outputs; ++col) {
    offsets[col] = predictive_quantile(std::move(errors[col]), levels[col % size_of(levels)]);
  }
  return offsets;
}

template <class T>
void train_networks(FittedTable& fit, const TableRows& set, Index outputs,
                    const nn::Progress& progress) {
  const TableOptions& options = fit.options;
  Random random(resolve_seed(options.random_state));
  const nn::Examples<T> examples = coded_examples<T>(fit, set);
  const Index count = chosen_networks(options, set.size());

  auto& networks = fit.networks.emplace<FittedTable::Networks<T>>();
  std::vector<nn::Examples<T>> held_out;
  std::vector<nn::Member<T>> members;
  // The members point into the other two.
  networks.reserve(count);
  held_out.reserve(count);
  members.reserve(count);
  for (Split& split : split_rows(set, options.validation_fraction, count, random.split())) {
    networks.emplace_back(architecture_for(fit, outputs), random.seed());
    held_out.push_back(examples.select(split.held_out.data(), size_of(split.held_out)));
    members.push_back({&networks.back(), std::move(split.training), &held_out.back(),
                       random.split(), /*averaging=*/0.1});
  }
  fit.history = nn::train_together(members, examples, options.training, progress);

  const std::vector<double>& levels = options.training.loss.quantiles;
  if (!levels.empty() && held_out.front().rows() > 0)
    fit.offsets = quantile_offsets(networks, held_out, levels);
  fit.importances = shuffle_importances(fit, examples, random.split());
}

}  // namespace

FittedTable FittedTable::train(const TableRows& set, Scaler targets, Index outputs,
                               const TableOptions& options, const nn::Progress& progress) {
  FittedTable fit;
  fit.options = options;
  fit.targets = std::move(targets);
  fit.columns.resize(set.X.cols());
  parallel_for(set.X.cols(), 100.0 * set.size() * set.X.cols(), [&](Index col) {
    fit.columns[col] = ColumnEncoding::of(set.X[col], set.rows, chosen_bins(options, set.size()),
                                          options.standardize);
  });
  fit.context = Scaler::identity(set.context.cols());
  if (options.standardize && set.context.cols() > 0) {
    const Extremes extremes = Extremes::of({set.context}, set.given_weights());
    refuse_outliers(extremes, "context", Extremes::of({set.y}, set.given_weights()));
    fit.context = input_scaler(Moments::of({set.context}, set.given_weights()), extremes);
  }
  if (options.dtype == Precision::float32) {
    train_networks<float>(fit, set, outputs, progress);
  } else {
    train_networks<double>(fit, set, outputs, progress);
  }
  return fit;
}

}}
