#include "echogate/nn/trainer.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/nn/optimizer.hpp"
#include "nn/ensemble.hpp"
#include "nn/passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

AdamWOptions optimizer_options(const TrainingOptions& options) {
  return {options.learning_rate, options.weight_decay, options.max_grad_norm};
}

Index epochs_for(const TrainingOptions& options, Index rows) {
  constexpr Index rows_in_all_epochs = 600'000;
  return options.max_epochs.value_or(std::clamp<Index>(rows_in_all_epochs / rows, 10, 200));
}

Index batch_size_for(const TrainingOptions& options, Index rows) {
  return options.batch_size.value_or(rows < 500 ? 32 : rows < 10'000 ? 64 : 96);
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

/// One member's optimiser and its way through the examples.
template <class T>
class Learner {
 public:
  Learner(const Member<T>& member, const Examples<T>& examples, const TrainingOptions& options)
      : member_(member),
        examples_(examples),
        loss_(options.loss),
        optimizer_({*member.layer}, optimizer_options(options)),
        batch_size_(std::min(batch_size_for(options, rows()), rows())),
        // A last batch of one row, on which batch norm cannot train, joins the one before.
        batches_(divide_up(rows() - (batch_size_ > 1 ? 1 : 0), batch_size_)),
        average_(member.layer->network()->weights()) {
    recording_.seed = Random(member.random).split().bits();
  }

  Index rows() const { return size_of(member_.rows); }
  Index batches() const { return batches_; }
  double training_loss() const { return training_loss_; }
  double held_out_loss() const { return held_out_loss_; }

  /// `rate` gives the learning rate of each of the epoch's batches.
  template <class Rate>
  void run_epoch(const Rate& rate) {
    Layer<T>& layer = *member_.layer;
    member_.random.shuffle(member_.rows);
    double total = 0;
    for (Index index = 0; index < batches_; ++index) {
      check_interrupt();
      const Index first = index * batch_size_;
      const Index count = index + 1 < batches_ ? batch_size_ : rows() - first;
      const Examples<T> batch = examples_.select(&member_.rows[first], count);
      total += descend(batch, rate(index)) * static_cast<double>(count);
      if (member_.averaging > 0) {
        const double share = 1 / (1 + (member_.averaging * static_cast<double>(steps_++)));
        average_ += static_cast<T>(share) * (layer.network()->weights() - average_);
      }
    }
    training_loss_ = total / static_cast<double>(rows());

    const auto latest = layer.network();
    if (member_.averaging > 0) layer.update([&](ArrayOf<T>& weights) { weights = average_; });
    candidate_ = layer.network();
    if (member_.held_out->rows() > 0) held_out_loss_ = mean_loss(layer, *member_.held_out, loss_);
    restore_weights(layer, *latest);
  }

  void keep_this_epoch() { best_ = candidate_; }
  void return_to_best() { restore_weights(*member_.layer, *best_); }

 private:
  /// One step of the optimiser. Returns the batch's loss before it. All steps share one recording
  /// and one scratch: new ones would each be paged in again, which doubles the time.
  double descend(const Examples<T>& batch, double rate) {
    Layer<T>& layer = *member_.layer;
    const auto network = layer.network();
    MatrixOf<T> y(batch.rows(), layer.output_size());
    ++recording_.seed;
    const Inputs<T> inputs{batch.rows(), batch.x.data(), batch.context.data()};
    require<NumericalError>(record(*network, inputs, y.data(), recording_),
                            "the output overflowed ", dtype_name<T>);
    track_statistics(layer, recording_);
    const double loss = loss_.differentiate(y, batch.y, batch.weights);
    const Gradients<T> gradients =
        backpropagate(*network, recording_, y.data(), /*needs_input_gradients=*/false, &scratch_);
    optimizer_.step({gradients.parameters}, rate);
    return loss;
  }

  Member<T> member_;
  const Examples<T>& examples_;
  const Loss& loss_;
  AdamW<T> optimizer_;
  Index batch_size_, batches_;
  Index steps_ = 0;
  ArrayOf<T> average_;
  Recording<T> recording_;
  MatrixOf<T> scratch_;
  std::shared_ptr<const Network<T>> candidate_, best_;
  double training_loss_ = 0, held_out_loss_ = 0;
};

/// The learners' shared schedule, and their choice of an epoch.
template <class T>
class Trainer {
 public:
  Trainer(const std::vector<Member<T>>& members, const Examples<T>& examples,
          const TrainingOptions& options)
      : members_(members),
        examples_(examples),
        options_(options),
        epochs_(epochs_for(options, size_of(members.front().rows))) {
    learners_.reserve(members.size());
    for (const Member<T>& member : members) learners_.emplace_back(member, examples, options);
  }

  History run(const Progress& progress) {
    const double untrained_loss = loss_on_all_rows();  // It checks the examples' shapes too.
    History history;
    std::vector<double>& losses = history.validation_loss;
    for (Index epoch = 0; epoch < last_epoch_; ++epoch) {
      for_each_member([&](Index index) {
        Learner<T>& learner = learners_[index];
        const Index batches = learner.batches();
        learner.run_epoch([&](Index batch) { return rate((epoch * batches) + batch, batches); });
      });
      history.loss.push_back(mean_of(&Learner<T>::training_loss));
      if (members_.front().held_out->rows() > 0)
        losses.push_back(mean_of(&Learner<T>::held_out_loss));
      if (losses.empty() || losses.back() <= losses[history.best_epoch]) {
        history.best_epoch = epoch;
        for (Learner<T>& learner : learners_) learner.keep_this_epoch();
      }
      if (!cooling_from_ && epoch - history.best_epoch == options_.patience)
        start_cooling(epoch + 1);
      if (progress) progress(history);
    }
    for (Learner<T>& learner : learners_) learner.return_to_best();
    // A normalised network can run away and yet stay finite.
    constexpr double runaway = 10;
    const double trained_loss = loss_on_all_rows();
    require<NumericalError>(trained_loss <= runaway * std::max(untrained_loss, 1.0),
                            "the loss rose from ", untrained_loss, " to ", trained_loss);
    return history;
  }

 private:
  void for_each_member(const std::function<void(Index)>& task) const {
    const double weights = members_.front().layer->graph().weight_count();
    parallel_for(size_of(members_), 20 * weights * examples_.rows() * size_of(members_), task);
  }

  double mean_of(double (Learner<T>::*loss)() const) const {
    double total = 0;
    for (const Learner<T>& learner : learners_) total += (learner.*loss)();
    return total / static_cast<double>(learners_.size());
  }

  /// That of the member which does worst.
  double loss_on_all_rows() const {
    Vector losses(size_of(members_));
    for_each_member([&](Index index) {
      losses[index] = mean_loss(*members_[index].layer, examples_, options_.loss);
    });
    return losses.maxCoeff<Eigen::PropagateNaN>();
  }

  /// Most of what a falling rate gains comes at its end, so stopping early does not skip that.
  void start_cooling(Index epoch) {
    cooling_from_ = epoch;
    last_epoch_ = std::min(last_epoch_, epoch + (options_.patience.value_or(0) / 4));
  }

  double rate(Index step, Index batches) const {
    const double scheduled = options_.learning_rate * one_cycle(step, epochs_ * batches);
    if (!cooling_from_) return scheduled;
    return scheduled * static_cast<double>((last_epoch_ * batches) - step) /
           static_cast<double>((last_epoch_ - *cooling_from_) * batches);
  }

  const std::vector<Member<T>>& members_;
  const Examples<T>& examples_;
  const TrainingOptions& options_;
  std::vector<Learner<T>> learners_;
  Index epochs_;
  Index last_epoch_ = epochs_;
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
History train_together(const std::vector<Member<T>>& members, const Examples<T>& examples,
                       const TrainingOptions& options, const Progress& progress) {
  options.check();
  check_examples(examples);
  for (const Member<T>& member : members) {
    require(!member.rows.empty(), "there are no rows to train on");
    check_examples(*member.held_out);
  }
  const Team team;
  try {
    return Trainer<T>(members, examples, options).run(progress);
  } catch (const NumericalError& error) {
    fail<NumericalError>("training diverged (", error.what(), "): lower learning_rate from ",
                         options.learning_rate);
  }
}

template <class T>
History train(Layer<T>& layer, const Examples<T>& examples, const Examples<T>& held_out,
              const TrainingOptions& options, Random random, const Progress& progress) {
  std::vector<Index> rows(examples.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto before = layer.network();
  try {
    return train_together<T>({{&layer, std::move(rows), &held_out, random}}, examples, options,
                             progress);
  } catch (...) {
    restore_weights(layer, *before);
    throw;
  }
}

template History train_together(const std::vector<Member<float>>&, const Examples<float>&,
                                const TrainingOptions&, const Progress&);
template History train_together(const std::vector<Member<double>>&, const Examples<double>&,
                                const TrainingOptions&, const Progress&);
template struct Examples<float>;
template struct Examples<double>;
template History train(Layer<float>&, const Examples<float>&, const Examples<float>&,
                       const TrainingOptions&, Random, const Progress&);
template History train(Layer<double>&, const Examples<double>&, const Examples<double>&,
                       const TrainingOptions&, Random, const Progress&);

}}}
