#include <algorithm>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/nn/trainer.hpp"
#include "grn_head.hpp"
#include "nn/architecture.hpp"
#include "principal_components.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

nn::TrainingOptions training_options(const GRNReadout& options, Index rows) {
  constexpr Index rows_in_all_epochs = 3'000'000;
  nn::TrainingOptions training;
  training.max_epochs =
      options.max_epochs.value_or(std::clamp<Index>(rows_in_all_epochs / rows, 10, 200));
  training.batch_size = options.batch_size;
  training.learning_rate = options.learning_rate;
  training.weight_decay = options.weight_decay;
  training.patience = options.patience;
  return training;
}

/// With no norm, the skip layer lets a network extrapolate in a line.
nn::GRNStackOptions stack_options(const GRNReadout& options, Index inputs, Index outputs,
                                  Index context_size) {
  return {inputs,          options.hidden_size,
          outputs,         options.n_blocks,
          options.dropout, context_size > 0 ? std::optional(context_size) : std::nullopt,
          std::nullopt};
}

/// A model that gives the outputs of `first`, then those of `second`.
LinearModel stacked(const LinearModel& first, const LinearModel& second) {
  LinearModel both =
      LinearModel::zero({first.weights.cols(), first.weights.rows() + second.weights.rows()});
  both.weights << first.weights, second.weights;
  both.intercept << first.intercept, second.intercept;
  return both;
}

/// Fits the networks and the blend.
class HeadTrainer {
 public:
  HeadTrainer(const GRNReadout& options, const TrainingSet& data, double penalty, GRNHead& head)
      : options_(options), data_(data), penalty_(penalty), head_(head), random_(data.seed) {}

  /// Returns the map from features to the networks' inputs; nothing if they are of no use.
  std::optional<LinearModel> run() {
    const std::vector<LeastSquares> summaries = summarize_folds();
    find_components(merged(summaries, std::nullopt));
    if (components_.weights.rows() == 0) return std::nullopt;
    collect_rows(summaries);
    const auto has_every_row = [&](const std::vector<Index>& rows) {
      return size_of(rows) == examples_.rows();
    };
    if (std::any_of(folds_.begin(), folds_.end(), has_every_row)) return std::nullopt;
    train_networks();
    choose_blend();
    if (head_.blend.maxCoeff() > 0) return components_;
    head_.networks.clear();
    return std::nullopt;
  }

 private:
  /// Neighbouring rows are near copies, so folds take blocks of time, in an order with no period.
  Index fold_of(const Samples::Entry& entry) const {
    const Index block = entry.step / std::clamp<Index>(data_.rows / 100, 1, 64);
    return (block + scramble(block / options_.n_folds) + entry.series) % options_.n_folds;
  }

  std::vector<LeastSquares> summarize_folds() const {
    const double triangle = std::pow(static_cast<double>(data_.columns.padded()), 2);
    require_memory(triangle * sizeof(double) * (2 + (2 * options_.n_folds)), "GRNReadout's folds");
    std::vector<LeastSquares> summaries(options_.n_folds, LeastSquares(data_.columns));
    data_.for_each([&](const Samples& samples) {
      std::vector<std::vector<Samples::Entry>> dealt(options_.n_folds);
      for (const Samples::Entry& entry : samples.entries) dealt[fold_of(entry)].push_back(entry);
      parallel_for(options_.n_folds, triangle * size_of(samples.entries),
                   [&](Index fold) { summaries[fold].add(samples.table, dealt[fold]); });
      return true;
    });
    return summaries;
  }

  static LeastSquares merged(const std::vector<LeastSquares>& summaries,
                             std::optional<Index> left_out) {
    const Index first = left_out == 0 ? 1 : 0;
    LeastSquares sum = summaries[first];
    for (Index fold = first + 1; fold < size_of(summaries); ++fold) {
      if (fold != left_out) sum.merge(summaries[fold]);
    }
    return sum;
  }

  void find_components(const LeastSquares& all) {
    mean_weight_ = std::pow(all.factor()(0, 0), 2) / data_.rows;
    components_ = principal_components(all, options_.n_components, random_.split());
    // Later components hold more noise, so they start with less say.
    for (Index rank = 0; rank < components_.weights.rows(); ++rank) {
      components_.weights.row(rank) /= std::sqrt(rank + 1);
      components_.intercept[rank] /= std::sqrt(rank + 1);
    }
  }

  /// Keeps the components of up to `max_rows` rows, with the errors of a ridge fit that never saw
  /// them.
  void collect_rows(const std::vector<LeastSquares>& summaries) {
    std::vector<LinearModel> maps(options_.n_folds);
    parallel_for(options_.n_folds, std::pow(data_.columns.padded(), 3), [&](Index fold) {
      FittedReadout ridge;
      ridge.summaries.push_back(merged(summaries, fold));
      solve(StandardRidge(penalty_), ridge);
      maps[fold] = stacked(ridge.linear, components_);
    });

    const Index rows = std::min(data_.rows, options_.max_rows);
    const Index outputs = data_.columns.targets;
    const auto allocate = [&](Index cols) {
      return large_matrix<float>(rows, cols, "GRNReadout's rows");
    };
    examples_ = {allocate(components_.weights.rows()), allocate(outputs),
                 allocate(head_.context_size()), allocate(1)};
    ridge_errors_ = allocate(outputs);
    folds_.resize(options_.n_folds);
    Index unseen = data_.rows;
    Index kept = 0;
    data_.for_each([&](const Samples& samples) {
      std::vector<Samples::Entry> chosen;
      const Index first = kept;
      for (const Samples::Entry& entry : samples.entries) {
        if (random_.below(unseen--) >= rows - kept) continue;  // Knuth's selection sampling
        folds_[fold_of(entry)].push_back(kept++);
        chosen.push_back(entry);
      }
      const double work = 8.0 * size_of(chosen) * maps[0].weights.size();
      parallel_blocks(size_of(chosen), 256, work, [&](Index start, Index count) {
        for (Index index = start; index < start + count; ++index) {
          keep(samples, chosen[index], maps[fold_of(chosen[index])], first + index);
        }
      });
      return true;
    });
    for (Index row = 0; row < rows; ++row) {
      const double squares =
          examples_.x.row(row).squaredNorm() + examples_.context.row(row).squaredNorm();
      head_.reach = std::max(head_.reach, std::sqrt(squares));
    }
  }

  void keep(const Samples& samples, const Samples::Entry& entry, const LinearModel& map,
            Index row) {
    const auto mapped = [&](Index col) {
      return map.intercept[col] + map.weights.row(col).dot(samples.features(entry));
    };
    const Index outputs = data_.columns.targets;
    for (Index col = 0; col < outputs; ++col) {
      examples_.y(row, col) = samples.targets(entry)[col];
      ridge_errors_(row, col) = mapped(col) - samples.targets(entry)[col];
    }
    for (Index col = 0; col < examples_.x.cols(); ++col)
      examples_.x(row, col) = mapped(outputs + col);
    for (Index col = 0; col < examples_.context.cols(); ++col) {
      examples_.context(row, col) = head_.context.apply(data_.context(entry.series, col), col);
    }
    examples_.weights(row, 0) = entry.weight / mean_weight_;
  }

  /// They train in float32 for speed, and predict in float64, so that every machine agrees.
  void train_networks() {
    const nn::TrainingOptions training = training_options(options_, examples_.rows());
    const nn::GRNStackOptions stack =
        stack_options(options_, examples_.x.cols(), examples_.y.cols(), head_.context_size());
    const std::uint64_t seed = random_.bits();
    std::vector<Value> trained(options_.n_folds);
    network_errors_.resizeLike(ridge_errors_);
    parallel_for(options_.n_folds, 1e4 * examples_.rows() * training.max_epochs.value_or(1),
                 [&](Index fold) {
                   std::vector<Index> others;
                   for (const std::vector<Index>& rows : folds_) {
                     if (&rows != &folds_[fold])
                       others.insert(others.end(), rows.begin(), rows.end());
                   }
                   const nn::Examples<float> held_out =
                       examples_.select(folds_[fold].data(), size_of(folds_[fold]));
                   Random random(seed + fold);
                   nn::Layer<float> network(stack, random.seed());
                   nn::train(network, examples_.select(others.data(), size_of(others)), held_out,
                             training, random);
                   const MatrixOf<float> predictions = network(held_out.x, held_out.context_view());
                   for (Index row = 0; row < held_out.rows(); ++row) {
                     network_errors_.row(folds_[fold][row]) =
                         predictions.row(row) - held_out.y.row(row);
                   }
                   trained[fold] = network.to_value();
                 });
    for (const Value& network : trained)
      head_.networks.push_back(nn::Layer<double>::from_value(network));
  }

  /// With ridge's errors r and the networks' n, minimises |r + blend (n - r)|^2 within [0, 1].
  void choose_blend() {
    // The networks' epochs were chosen on the same rows, so a small gain may be chance. So may a
    // tiny blend, which means networks far worse than ridge.
    constexpr double least_blend = 0.05;
    const double least_gain = 0.01 + (10.0 / examples_.rows());
    for (Index col = 0; col < head_.blend.size(); ++col) {
      double ridge = 0, cross = 0, gaps = 0;
      for (Index row = 0; row < examples_.rows(); ++row) {
        const double weight = examples_.weights(row, 0);
        const double error = ridge_errors_(row, col);
        const double gap = error - network_errors_(row, col);
        ridge += weight * error * error;
        cross += weight * error * gap;
        gaps += weight * gap * gap;
      }
      const double blend = std::clamp(cross / gaps, 0.0, 1.0);
      const double gain = blend * ((2 * cross) - (blend * gaps));
      if (blend > least_blend && gain > least_gain * ridge) head_.blend[col] = blend;
    }
  }

  const GRNReadout& options_;
  const TrainingSet& data_;
  double penalty_;
  GRNHead& head_;
  Random random_;
  LinearModel components_;
  double mean_weight_ = 1;
  nn::Examples<float> examples_;
  std::vector<std::vector<Index>> folds_;  ///< The rows of `examples_` in each.
  MatrixOf<float> ridge_errors_, network_errors_;
};

}  // namespace

ReadoutTraits traits_of(const GRNReadout& options) {
  constexpr Index most_folds = 100;
  require(options.n_components >= 1, "n_components must be at least 1, got ", options.n_components);
  require(options.n_folds >= 2 && options.n_folds <= most_folds, "n_folds must be between 2 and ",
          most_folds, ", got ", options.n_folds);
  require(options.max_rows >= options.n_folds, "max_rows must be at least n_folds, got ",
          options.max_rows);
  traits_of(StandardRidge(options.reg));
  training_options(options, 1).check();
  nn::build_graph<float>(stack_options(options, 1, 1, 0));
  return {GRNReadout::kind, /*fit_intercept=*/true, /*needs_order=*/false, /*incremental=*/false,
          /*takes_context=*/true};
}

void train(const GRNReadout& options, FittedReadout& fitted, const TrainingSet& data) {
  train(StandardRidge(options.reg), fitted, data);
  train_head(options, fitted, data);
}

void train_head(const GRNReadout& options, FittedReadout& fitted, const TrainingSet& data) {
  fitted.summaries.clear();
  auto head = std::make_shared<GRNHead>();
  head->blend.setZero(data.columns.targets);
  if (data.context.size() > 0) head->context = Scaler::for_inputs(Moments::of({data.context}));
  if (const auto components = HeadTrainer(options, data, fitted.penalty.value_or(0), *head).run()) {
    fitted.linear = stacked(fitted.linear, *components);
  }
  fitted.head = std::move(head);
}

}}
