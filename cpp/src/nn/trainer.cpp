#include "echogate/nn/trainer.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/nn/optimizer.hpp"
#include "nn/passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

AdamWOptions optimizer_options(const TrainingOptions& options) {
  return {options.learning_rate, options.weight_decay, options.max_grad_norm};
}

template <class T>
void check_examples(const Examples<T>& examples) {
  for (const MatrixOf<T>* part : {&examples.y, &examples.context, &examples.weights}) {
    require(part->cols() == 0 || part->rows() == examples.rows(), "x has ", examples.rows(),
            " rows, but y, the context or the weights have ", part->rows());
  }
  require(examples.y.allFinite(), "y contains NaN or infinity");
}

template <class T>
double mean_loss(const Layer<T>& layer, const Examples<T>& examples, const Loss& loss) {
  MatrixOf<T> predictions = layer(examples.x, examples.context_view());
  return loss.differentiate(predictions, examples.y, examples.weights);
}

template <class T>
void restore_weights(Layer<T>& layer, const Network<T>& earlier) {
  layer.update([&](ArrayOf<T>& weights) { weights = earlier.weights(); });
}

template <class T>
class Trainer {
 public:
  Trainer(Layer<T>& layer, const Examples<T>& examples, const TrainingOptions& options,
          Random random)
      : layer_(layer),
        examples_(examples),
        options_(options),
        random_(random),
        optimizer_({layer}, optimizer_options(options)),
        order_(examples.rows()),
        // A last batch of one row, on which batch norm cannot train, joins the one before.
        batch_size_(std::min(options.batch_size.value_or(64), examples.rows())),
        batches_(divide_up(examples.rows() - (batch_size_ > 1 ? 1 : 0), batch_size_)) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  History run(const Examples<T>& held_out, const Progress& progress) {
    const double untrained_loss = mean_loss(layer_, examples_, options_.loss);
    std::shared_ptr<const Network<T>> best;
    History history;
    for (Index epoch = 0; epoch < last_epoch_; ++epoch) {
      history.loss.push_back(run_epoch(epoch));
      std::vector<double>& losses = history.validation_loss;
      if (held_out.rows() > 0) losses.push_back(mean_loss(layer_, held_out, options_.loss));
      if (losses.empty() || losses.back() <= losses[history.best_epoch]) {
        history.best_epoch = epoch;
        best = layer_.network();
      }
      if (!cooling_from_ && epoch - history.best_epoch == options_.patience)
        start_cooling(epoch + 1);
      if (progress) progress(history);
    }
    restore_weights(layer_, *best);
    // A normalised network can run away and yet stay finite.
    constexpr double runaway = 10;
    const double trained_loss = mean_loss(layer_, examples_, options_.loss);
    require<NumericalError>(trained_loss <= runaway * std::max(untrained_loss, 1.0),
                            "the loss rose from ", untrained_loss, " to ", trained_loss);
    return history;
  }

 private:
  /// Most of what a falling rate gains comes at its end, so stopping early does not skip that.
  void start_cooling(Index epoch) {
    cooling_from_ = epoch;
    last_epoch_ = std::min(last_epoch_, epoch + (options_.patience.value_or(0) / 4));
  }

  double rate(Index step) const {
    const double scheduled =
        options_.learning_rate * one_cycle(step, options_.max_epochs.value_or(200) * batches_);
    if (!cooling_from_) return scheduled;
    return scheduled * static_cast<double>((last_epoch_ * batches_) - step) /
           static_cast<double>((last_epoch_ - *cooling_from_) * batches_);
  }

  double run_epoch(Index epoch) {
    random_.shuffle(order_);
    double total = 0;
    for (Index index = 0; index < batches_; ++index) {
      check_interrupt();
      const Index first = index * batch_size_;
      const Index rows = index + 1 < batches_ ? batch_size_ : examples_.rows() - first;
      const Examples<T> batch = examples_.select(&order_[first], rows);
      auto [y, tape] = layer_.forward(batch.x, batch.context_view());
      total += options_.loss.differentiate(y, batch.y, batch.weights) * static_cast<double>(rows);
      const Gradients<T> gradients = layer_.backward(tape, y, /*needs_input_gradients=*/false);
      optimizer_.step({gradients.parameters}, rate((epoch * batches_) + index));
    }
    return total / static_cast<double>(examples_.rows());
  }

  Layer<T>& layer_;
  const Examples<T>& examples_;
  const TrainingOptions& options_;
  Random random_;
  AdamW<T> optimizer_;
  std::vector<Index> order_;
  Index batch_size_, batches_;
  Index last_epoch_ = options_.max_epochs.value_or(200);
  std::optional<Index> cooling_from_;
};

}  // namespace

void TrainingOptions::check() const {
  constexpr Index most_epochs = 1'000'000'000;
  loss.check();
  optimizer_options(*this).check();
  require(learning_rate > 0, "learning_rate must be positive, got ", learning_rate);
  require(max_epochs.value_or(1) >= 1 && max_epochs.value_or(1) <= most_epochs,
          "max_epochs must be between 1 and ", most_epochs, ", got ", max_epochs.value_or(1));
  require(batch_size.value_or(1) >= 1, "batch_size must be at least 1, got ",
          batch_size.value_or(1));
  require(patience.value_or(1) >= 1, "patience must be at least 1, or None, got ",
          patience.value_or(1));
}

template <class T>
Examples<T> Examples<T>::select(const Index* positions, Index count) const {
  const auto gather = [&](const MatrixOf<T>& source) {
    const Index cols = source.cols();
    MatrixOf<T> chosen = large_matrix<T>(count, cols, "the training data");
    for (Index row = 0; cols > 0 && row < count; ++row) {
      std::copy_n(&source(positions[row], 0), cols, &chosen(row, 0));
    }
    return chosen;
  };
  return {gather(x), gather(y), gather(context), gather(weights)};
}

template <class T>
History train(Layer<T>& layer, const Examples<T>& examples, const Examples<T>& held_out,
              const TrainingOptions& options, Random random, const Progress& progress) {
  options.check();
  require(examples.rows() > 0, "there are no rows to train on");
  check_examples(examples);
  check_examples(held_out);
  const Team team;
  const auto before = layer.network();
  try {
    return Trainer<T>(layer, examples, options, random).run(held_out, progress);
  } catch (const NumericalError& error) {
    restore_weights(layer, *before);
    fail<NumericalError>("training diverged (", error.what(), "): lower learning_rate from ",
                         options.learning_rate);
  } catch (...) {
    restore_weights(layer, *before);
    throw;
  }
}

template struct Examples<float>;
template struct Examples<double>;
template History train(Layer<float>&, const Examples<float>&, const Examples<float>&,
                       const TrainingOptions&, Random, const Progress&);
template History train(Layer<double>&, const Examples<double>&, const Examples<double>&,
                       const TrainingOptions&, Random, const Progress&);

}}}
