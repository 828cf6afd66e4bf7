// What a fitted ESN computes: driven by inputs, in lanes; or in closed loop, through streams.

#include <numeric>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "model/fitted_esn.hpp"
#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// A closed loop has blown up when an output is this many training deviations from its mean.
constexpr double blow_up_limit = 1e4;

void check_initial_state(const FittedESN& model, const Matrix& states, Index series) {
  if (states.size() == 0) return;
  require(states.cols() == model.state_size() && (states.rows() == 1 || states.rows() == series),
          "initial_state must have shape (", model.state_size(), ",) or (", series, ", ",
          model.state_size(), "), got (", states.rows(), ", ", states.cols(), ")");
  check_batch({states}, "initial_state");
}

const double* initial_state(const FittedESN& model, const Matrix& states, Index series) {
  return states.size() == 0 ? model.state.data() : &states(states.rows() == 1 ? 0 : series, 0);
}

/// Each series' first row in the stacked result, and then the number of rows.
std::vector<Index> first_rows(const Batch& batch) {
  std::vector<Index> rows{0};
  for (const SeriesView& series : batch) rows.push_back(rows.back() + series.rows());
  return rows;
}

/// A batch that drives a model without feedback.
class OpenLoop {
 public:
  OpenLoop(const FittedESN& model, const Batch& inputs, const Matrix& states, bool time_parallel)
      : model_(model), options_{0, time_parallel} {
    check_initial_state(model, states, size_of(inputs));
    const std::vector<Index> rows = first_rows(inputs);
    augmented_.reserve(model.physical_size > 0 ? inputs.size() : 0);
    for (Index series = 0; series < size_of(inputs); ++series) {
      const SeriesView drive =
          model.physical_size > 0
              ? SeriesView(augmented_.emplace_back(model.augmented(inputs[series])))
              : inputs[series];
      pieces_.push_back({drive, rows[series], initial_state(model, states, series)});
    }
  }

  void run_member(Index member, const Destination& destination) const {
    std::vector<Piece> pieces = pieces_;
    for (Piece& piece : pieces) piece.start += member * model_.member_state_size();
    run(model_.members[member].reservoir, model_.drive_scaler, pieces, destination, options_);
  }

 private:
  const FittedESN& model_;
  RunOptions options_;
  std::vector<Matrix> augmented_;
  std::vector<Piece> pieces_;
};

Matrix through_head(const Head& head, const Matrix& projected, const std::vector<Index>& rows,
                    const Matrix& context) {
  Matrix outputs(projected.rows(), head.outputs());
  parallel_blocks(projected.rows(), 2048, 1e4 * static_cast<double>(projected.rows()),
                  [&](Index first, Index size) {
                    const Head::Evaluator evaluate = head.evaluator();
                    const Index last = first + size;
                    for (Index row = first; row < last;) {
                      const Index series =
                          std::upper_bound(rows.begin(), rows.end(), row) - rows.begin() - 1;
                      const Index count = std::min(last, rows[series + 1]) - row;
                      evaluate(projected.middleRows(row, count),
                               context.size() > 0 ? &context(series, 0) : nullptr,
                               outputs.middleRows(row, count));
                      row += count;
                    }
                  });
  return outputs;
}

/// Throws NumericalError, with the first such step, unless every value is finite.
template <class T>
void require_finite_rows(const MatrixOf<T>& stacked, const Batch& inputs,
                         const std::vector<Index>& rows) {
  for (Index series = 0; series < size_of(inputs); ++series) {
    for (Index row = rows[series]; row < rows[series + 1]; ++row) {
      if (std::all_of(&stacked(row, 0), &stacked(row, 0) + stacked.cols(),
                      [](T value) { return std::isfinite(value); }))
        continue;
      fail<NumericalError>(
          "the result for ", series_name(inputs, series, "X"), " overflowed at step ",
          row - rows[series],
          ": the reservoir diverges, or the input is far outside the training range");
    }
  }
}

/// One step of a closed loop. Throws NumericalError if it blows up.
const Vector& closed_step(Stream& stream, const Vector& input, Index step) {
  if (step % 64 == 0) check_interrupt();
  const auto blow_up = [&] {
    fail<NumericalError>(
        "the closed loop blew up at step ", step,
        ": try a smaller radius, a larger reg, or ESNSearch with closed_loop=True");
  };
  const Vector* output = nullptr;
  try {
    output = &stream.step(input);
  } catch (const NumericalError&) {
    blow_up();
  }
  for (Index k = 0; k < output->size(); ++k) {
    if (std::abs(stream.model().target_scaler.apply((*output)[k], k)) > blow_up_limit) blow_up();
  }
  return *output;
}

void copy_row(const SeriesView& series, Index row, Vector& target) {
  for (Index col = 0; col < series.cols(); ++col) target[col] = series(row, col);
}

/// Drives a stream that hears its own outputs, and calls `visit(step, output)` after each step.
template <class Visit>
void drive_with_feedback(Stream& stream, const SeriesView& series, const Visit& visit) {
  Vector input(series.cols());
  for (Index step = 0; step < series.rows(); ++step) {
    copy_row(series, step, input);
    visit(step, closed_step(stream, input, step));
  }
}

/// The input columns in the order in which a closed loop fills them: the fed-back outputs, found
/// by name if they have names among the inputs, then the known ones.
std::vector<Index> loop_columns(const FittedESN& model, Index fed) {
  const Schema& schema = model.schema;
  std::vector<Index> columns(model.inputs);
  std::iota(columns.begin(), columns.end(), 0);
  if (schema.input_names.empty() || size_of(schema.output_names) != fed) return columns;
  std::vector<Index> named = columns;
  for (Index k = 0; k < fed; ++k) {
    const auto found = std::find_if(named.begin() + k, named.end(), [&](Index col) {
      return schema.input_names[col] == schema.output_names[k];
    });
    if (found == named.end()) return columns;
    std::rotate(named.begin() + k, found, found + 1);
  }
  return named;
}

void check_generation(const FittedESN& model, Index steps, const Generation& generation) {
  const auto& [prime, exogenous, start] = generation;
  require(steps >= 0, "the number of steps must not be negative, got ", steps);
  if (!prime.empty()) check_batch(prime, "prime", model.inputs);
  const Index known = exogenous.empty() ? 0 : exogenous.front().cols();
  require(
      model.outputs + known == model.inputs || (model.options.feedback && known == model.inputs),
      "generate feeds each output back as an input, but the model has ", model.outputs,
      " outputs and ", model.inputs, " inputs, and exogenous has ", known, " columns");
  require(!prime.empty() || model.last_target.allFinite(),
          "the last training target is NaN, so generate needs a prime");
  if (exogenous.empty()) return;
  check_batch(exogenous, "exogenous");
  require(prime.empty() || prime.size() == exogenous.size(), "prime has ", prime.size(),
          " series, but exogenous has ", exogenous.size());
  for (const SeriesView& series : exogenous) {
    require(series.rows() == steps || (!prime.empty() && series.rows() == steps - 1),
            "exogenous has ", series.rows(), " rows for ", steps, " steps");
  }
}

}  // namespace

void ESN::for_each_stream(Index count, Index steps, const Start& start,
                          const std::function<void(Index, Stream&)>& run) const {
  const FittedESN& model = fitted();
  check_initial_state(model, start.initial_state, count);
  model.check_context(start.context, count);
  const Reservoir& reservoir = model.members.front().reservoir;
  const bool calls_back = reservoir.calls_python() || model.physical_size > 0;
  parallel_for(count, calls_back ? 0 : static_cast<double>(steps) * reservoir.step_work(),
               [&](Index series) {
                 Stream stream(fitted_, start.context.size() > 0 ? Matrix(start.context.row(series))
                                                                 : Matrix());
                 stream.set_state(Eigen::Map<const Vector>(
                     initial_state(model, start.initial_state, series), model.state_size()));
                 run(series, stream);
               });
}

Matrix ESN::predict(const Batch& X, const Start& start) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  model.require_trained();
  check_batch(X, "X", model.inputs);
  const std::vector<Index> rows = first_rows(X);
  Matrix outputs;

  if (model.options.feedback) {
    outputs = large_matrix(rows.back(), model.outputs, "the predictions");
    for_each_stream(size_of(X), rows.back(), start, [&](Index series, Stream& stream) {
      drive_with_feedback(stream, X[series], [&](Index step, const Vector& output) {
        outputs.row(rows[series] + step) = output;
      });
    });
    return outputs;
  }

  model.check_context(start.context, size_of(X));
  const OpenLoop loop(model, X, start.initial_state, options_.time_parallel);
  for (Index member = 0; member < size_of(model.members); ++member) {
    const FittedReadout& readout = model.members[member].readout;
    const auto& [weights, intercept] = readout.linear;
    Matrix result = large_matrix(rows.back(), weights.rows(), "the predictions");
    loop.run_member(member, {result.data(), result.cols(), Signal::features, &weights});
    result.rowwise() += intercept.transpose();
    if (readout.head) result = through_head(*readout.head, result, rows, start.context);
    if (member > 0) result += outputs;
    outputs = std::move(result);
  }
  const auto members = static_cast<double>(model.members.size());
  for (Index row = 0; row < outputs.rows(); ++row) {
    for (Index k = 0; k < model.outputs; ++k)
      outputs(row, k) = model.target_scaler.undo(outputs(row, k) / members, k);
  }
  require_finite_rows(outputs, X, rows);
  return outputs;
}

template <class T>
MatrixOf<T> ESN::transform(const Batch& X, const Start& start, Signal signal) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  check_batch(X, "X", model.inputs);
  const Index size = model.members.front().reservoir.size(signal);
  require(size > 0, "with res_size=0 there are no states: ask for the features");
  const std::vector<Index> rows = first_rows(X);
  MatrixOf<T> signals = large_matrix<T>(rows.back(), size * size_of(model.members), "the states");

  if (model.options.feedback) {
    for_each_stream(size_of(X), rows.back(), start, [&](Index series, Stream& stream) {
      drive_with_feedback(stream, X[series], [&](Index step, const Vector& /*output*/) {
        stream.read(signal, &signals(rows[series] + step, 0));
      });
    });
    return signals;
  }

  if (start.context.size() > 0) model.check_context(start.context, size_of(X));
  const OpenLoop loop(model, X, start.initial_state, options_.time_parallel);
  for (Index member = 0; member < size_of(model.members); ++member) {
    loop.run_member(member, {signals.data() + (member * size), signals.cols(), signal});
  }
  // Unlike a feature, a state that has overflowed stays so, which spares a pass over them all.
  const auto ends_finite = [&](Index end) { return signals.row(end - 1).allFinite(); };
  if (signal == Signal::features || !std::all_of(rows.begin() + 1, rows.end(), ends_finite)) {
    require_finite_rows(signals, X, rows);
  }
  return signals;
}

template MatrixOf<float> ESN::transform(const Batch&, const Start&, Signal) const;
template MatrixOf<double> ESN::transform(const Batch&, const Start&, Signal) const;

Matrix ESN::generate(Index steps, const Generation& generation) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  check_generation(model, steps, generation);
  const Batch& prime = generation.prime;
  const Batch& exogenous = generation.exogenous;
  const Index count = std::max<Index>({1, size_of(prime), size_of(exogenous)});
  const Index fed = model.inputs - (exogenous.empty() ? 0 : exogenous.front().cols());
  const std::vector<Index> columns = loop_columns(model, fed);
  Start start = generation.start;
  if (!prime.empty() && start.initial_state.size() == 0)
    start.initial_state.setZero(1, model.state_size());

  require_memory(static_cast<double>(steps) * static_cast<double>(count * model.outputs) * 8,
                 "the generated rows");
  Matrix outputs(count * steps, model.outputs);
  for_each_stream(
      count, outputs.rows() + total_rows(prime), start, [&](Index series, Stream& stream) {
        Vector input(model.inputs);
        Index known_row = 0;
        const auto feed = [&](const Vector& output) {
          for (Index k = 0; k < model.inputs; ++k) {
            input[columns[k]] = k < fed ? output[k] : exogenous[series](known_row, k - fed);
          }
          ++known_row;
        };
        if (prime.empty()) feed(model.last_target);
        for (Index row = 0; !prime.empty() && row < prime[series].rows(); ++row) {
          if (row % 64 == 0) check_interrupt();
          if (row > 0) stream.step(input);
          copy_row(prime[series], row, input);
          // The prime holds the true outputs, so they are fed back in place of the model's.
          if (model.options.feedback && fed > 0) {
            stream.force(
                Vector::NullaryExpr(fed, [&](Index output) { return input[columns[output]]; }));
          }
        }
        for (Index step = 0; step < steps; ++step) {
          const Vector& output = closed_step(stream, input, step);
          outputs.row((series * steps) + step) = output;
          if (step + 1 < steps) feed(output);
        }
      });
  return outputs;
}

}}
