#include <deque>

#include "core/memory.hpp"
#include "model/closed_loop.hpp"
#include "reservoir/runner.hpp"

// What a fitted ESN computes from the inputs that drive it.

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Each series' first row in the stacked result, and then the number of rows.
std::vector<Index> first_rows(const Batch& batch) {
  std::vector<Index> rows{0};
  for (const SeriesView& series : batch) rows.push_back(rows.back() + series.rows());
  return rows;
}

/// A batch that drives a model: cut into lanes or, if the model has feedback, as loops.
class DrivenRun {
 public:
  DrivenRun(const FittedESN& model, const Batch& inputs, const Start& start, bool time_parallel)
      : model_(model), inputs_(inputs), start_(start), options_{0, time_parallel} {
    check_batch(inputs, "X", model.inputs);
    states_ = model.start_states(start.initial_state, size_of(inputs));
    rows_ = first_rows(inputs);
    if (start.initial_outputs.empty()) return;
    require(start.initial_outputs.size() == inputs.size(), "X has ", inputs.size(),
            " series, but initial_outputs has ", start.initial_outputs.size());
    check_batch(start.initial_outputs, "initial_outputs", model.outputs, Gaps::allowed);
  }

  Index rows() const { return rows_.back(); }

  /// Calls `visit(row, running, lane)` for each step of a model with feedback.
  template <class Visit>
  void run_with_feedback(const Visit& visit) const {
    model_.require_trained();
    model_.check_context(start_.context, size_of(inputs_));
    std::vector<Loop> loops;
    loops.reserve(inputs_.size());
    for (Index series = 0; series < size_of(inputs_); ++series) {
      loops.push_back(
          {inputs_[series],
           0,
           inputs_[series].rows(),
           {},
           start_.initial_outputs.empty() ? SeriesView() : start_.initial_outputs[series],
           state_of(series),
           start_.context.size() > 0 ? &start_.context(series, 0) : nullptr});
    }
    run_loops_or_throw(model_, LoopWiring::of(model_, 0), loops,
                       [&](Index series, Index step, const Running& running, Index lane) {
                         visit(rows_[series] + step, static_cast<const RunningESN&>(running), lane);
                         return true;
                       });
  }

  void run_member(Index member, const Destination& destination) {
    for (Index series = size_of(drives_); series < size_of(inputs_); ++series) {
      drives_.push_back(model_.physical_size > 0 ? SeriesView(built_drives_.emplace_back(
                                                       model_.drive_of(inputs_[series])))
                                                 : inputs_[series]);
    }
    pieces_.clear();
    for (Index series = 0; series < size_of(inputs_); ++series) {
      pieces_.push_back({drives_[series], rows_[series],
                         state_of(series) + (member * model_.member_state_size())});
    }
    run(model_.members[member].reservoir, model_.drive_scaler, pieces_, destination, options_);
  }

  /// The members' mean of the scaled outputs or, if `novelty`, of that alone.
  Matrix mean_result(bool novelty) {
    model_.check_context(start_.context, size_of(inputs_));
    Matrix sum;
    for (Index member = 0; member < size_of(model_.members); ++member) {
      Matrix result = large_matrix(rows(), novelty ? 1 : model_.outputs, "the predictions");
      const auto make = [&](Index lanes) {
        return projector(model_.members[member].readout, lanes, novelty);
      };
      run_member(member, {result.data(), result.cols(), Signal::features, make});
      if (member > 0) result += sum;
      sum = std::move(result);
    }
    if (model_.members.size() > 1) sum /= static_cast<double>(model_.members.size());
    return sum;
  }

  /// Throws NumericalError, with the first such step, unless every value is finite.
  template <class T>
  void require_finite(const MatrixOf<T>& stacked) const {
    const T* const end = stacked.data() + stacked.size();
    const T* const bad =
        std::find_if(stacked.data(), end, [](T value) { return !std::isfinite(value); });
    if (bad == end) return;
    const Index row = (bad - stacked.data()) / stacked.cols();
    const Index series = std::upper_bound(rows_.begin(), rows_.end(), row) - rows_.begin() - 1;
    fail<NumericalError>(
        "the result for ", series_name(inputs_, series, "X"), " overflowed at step ",
        row - rows_[series],
        ": the reservoir diverges, or the input is far outside the training range");
  }

  template <class T>
  bool ends_are_finite(const MatrixOf<T>& stacked) const {
    return std::all_of(rows_.begin() + 1, rows_.end(),
                       [&](Index end) { return stacked.row(end - 1).allFinite(); });
  }

 private:
  const double* state_of(Index series) const {
    return states_.data() + (states_.rows() == 1 ? 0 : series * states_.cols());
  }

  Projector projector(const FittedReadout& readout, Index lanes, bool novelty) const {
    return [this, &readout, novelty, buffers = readout.buffers(lanes), scores = Matrix()](
               const ConstMatrixRef<double>& features,
               const PerLane<const Piece*>& pieces) mutable -> const Matrix& {
      for (Index lane = 0; lane < features.cols(); ++lane) {
        buffers.wanted[lane] = static_cast<char>(pieces[lane] != nullptr && !novelty);
        if (pieces[lane] != nullptr && buffers.context.size() > 0)
          buffers.context.row(lane) = start_.context.row(pieces[lane] - pieces_.data());
      }
      readout.apply(features, buffers);
      return novelty ? scores = buffers.novelty.transpose() : buffers.outputs;
    };
  }

  const FittedESN& model_;
  const Batch& inputs_;
  const Start& start_;
  RunOptions options_;
  Matrix states_;
  std::vector<Index> rows_;
  std::deque<Matrix> built_drives_;
  Batch drives_;
  std::vector<Piece> pieces_;
};

}  // namespace

Matrix ESN::predict(const Batch& X, const Start& start) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  model.require_trained();
  DrivenRun driven(model, X, start, options_.time_parallel);
  if (model.options.feedback) {
    Matrix outputs = large_matrix(driven.rows(), model.outputs, "the predictions");
    driven.run_with_feedback([&](Index row, const RunningESN& running, Index lane) {
      outputs.row(row) = running.outputs.col(lane).transpose();
    });
    return outputs;
  }
  Matrix outputs = driven.mean_result(false);
  for (Index row = 0; row < outputs.rows(); ++row) {
    for (Index k = 0; k < model.outputs; ++k)
      outputs(row, k) = model.target_scaler.undo(outputs(row, k), k);
  }
  driven.require_finite(outputs);
  return outputs;
}

Matrix ESN::novelty(const Batch& X, const Start& start) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  model.require_guarded();
  DrivenRun driven(model, X, start, options_.time_parallel);
  if (!model.options.feedback) return driven.mean_result(true);
  Matrix scores = large_matrix(driven.rows(), 1, "the novelty");
  driven.run_with_feedback([&](Index row, const RunningESN& running, Index lane) {
    scores(row, 0) = running.novelty[lane];
  });
  return scores;
}

template <class T>
MatrixOf<T> ESN::transform(const Batch& X, const Start& start, Signal signal) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  DrivenRun driven(model, X, start, options_.time_parallel);
  const Index size = model.members.front().reservoir.size(signal);
  require(size > 0, "with res_size=0 there are no states: ask for the features");
  MatrixOf<T> signals = large_matrix<T>(driven.rows(), size * size_of(model.members), "the states");
  if (model.options.feedback) {
    driven.run_with_feedback([&](Index row, const RunningESN& running, Index lane) {
      running.write(signal, lane, &signals(row, 0));
    });
    return signals;
  }
  if (start.context.size() > 0) model.check_context(start.context, size_of(X));
  for (Index member = 0; member < size_of(model.members); ++member) {
    driven.run_member(member, {signals.data() + (member * size), signals.cols(), signal});
  }
  // A state that has overflowed stays so, unlike a feature, so only the last need be checked.
  if (signal == Signal::features || !driven.ends_are_finite(signals))
    driven.require_finite(signals);
  return signals;
}

template MatrixOf<float> ESN::transform(const Batch&, const Start&, Signal) const;
template MatrixOf<double> ESN::transform(const Batch&, const Start&, Signal) const;

}}
