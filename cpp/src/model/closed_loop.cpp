#include <limits>
#include <numeric>

#include "core/memory.hpp"
#include "model/closed_loop.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// The envelope around the training targets. Inputs beyond the training range widen it.
Envelope envelope_of(const LoopModel& model, const LoopWiring& wiring, const Loop& loop,
                     std::optional<double> margin) {
  const Scaler& scaler = *model.units;
  if (!margin || model.target_moments == nullptr) return {scaler.offset, 1e4 * scaler.scale};
  const Moments& inputs = *model.input_moments;
  const auto excess = [&](const SeriesView& rows, Index col, Index input) {
    double most = 0;
    for (Index row = 0; row < rows.rows(); ++row)
      most =
          std::max({most, rows(row, col) - inputs.high[input], inputs.low[input] - rows(row, col)});
    return most;
  };
  double stretch = 1;
  for (Index col = 0; col < size_of(wiring.known); ++col) {
    const Index input = wiring.known[col];
    if (inputs.is_constant(input)) continue;
    const double beyond =
        std::max(excess(loop.given, input, input), excess(loop.known, col, input));
    stretch = std::max(stretch, 1 + (2 * beyond / (inputs.high[input] - inputs.low[input])));
  }
  const Moments& targets = *model.target_moments;
  Envelope envelope{(targets.low / 2) + (targets.high / 2), targets.high - targets.low,
                    *model.trend};
  for (Index k = 0; k < model.outputs; ++k) {
    envelope.reach[k] =
        (*margin + 0.5) * stretch * (targets.is_constant(k) ? scaler.scale[k] : envelope.reach[k]);
    if (!wiring.fed.empty())
      envelope.reach[k] += 2 * excess(loop.given, wiring.fed[k], wiring.fed[k]);
  }
  return envelope;
}

/// What all the groups of one call share.
struct LoopJob {
  const LoopModel& model;
  const LoopWiring& wiring;
  const std::vector<Loop>& loops;
  const LoopVisitor& visit;
  std::vector<std::optional<Index>> failures;
};

/// Loops that advance in step, one in each lane.
class LoopGroup {
 public:
  LoopGroup(LoopJob& job, Index lanes, Index time)
      : job_(job), owned_(job.model.start(lanes)), running_(*owned_), time_(time) {
    for (Index lane = 0; lane < lanes; ++lane) running_.set_wanted(lane, false);
  }

  void add(Index index, Envelope envelope, const double* state) {
    const Index lane = size_of(busy_);
    if (state != nullptr) running_.set_state(lane, state);
    running_.set_context(lane, job_.loops[index].context);
    busy_.push_back({index, lane, std::move(envelope)});
  }

  /// Runs every loop to its end; the last few, for which all lanes would be wasteful, singly.
  void finish() {
    const Index fewest = running_.lanes() > 1 ? wide_step_cost : 1;
    for (; size_of(busy_) >= fewest; ++time_) {
      if (time_ % 16 == 0) check_interrupt();
      bool any_wanted = false;
      for (const Lane& lane : busy_) any_wanted = load(lane) || any_wanted;
      running_.advance();
      if (any_wanted) running_.read_out();
      busy_.erase(
          std::remove_if(busy_.begin(), busy_.end(), [&](Lane& lane) { return has_ended(lane); }),
          busy_.end());
    }
    Vector state(busy_.empty() ? 0 : job_.model.state_size);
    for (Lane& lane : busy_) {
      LoopGroup single(job_, 1, time_);
      running_.get_state(lane.index, state.data());
      single.add(lane.loop, std::move(lane.envelope), state.data());
      single.running_.outputs = running_.outputs.col(lane.index);
      single.finish();
    }
  }

 private:
  struct Lane {
    Index loop;
    Index index;
    Envelope envelope;
  };

  /// Sets a lane's inputs and feedback. Returns whether this step's outputs are needed.
  bool load(const Lane& lane) {
    const Loop& loop = job_.loops[lane.loop];
    const auto& [fed, known] = job_.wiring;
    auto input = running_.inputs.col(lane.index);
    if (time_ < loop.given.rows()) {
      for (Index col = 0; col < input.size(); ++col) input[col] = loop.given(time_, col);
    } else {
      for (Index k = 0; k < size_of(fed); ++k) input[fed[k]] = running_.outputs(k, lane.index);
      for (Index k = 0; k < size_of(known); ++k)
        input[known[k]] = loop.known(time_ - loop.given.rows(), k);
    }
    // Where outputs become inputs, those inputs are also the last outputs to feed back.
    const bool has_truth = time_ > 0 && time_ <= loop.true_outputs.rows();
    for (Index k = 0; k < job_.model.feedback_size && (has_truth || !fed.empty()); ++k) {
      const double value = fed.empty() ? loop.true_outputs(time_ - 1, k) : input[fed[k]];
      if (!std::isnan(value)) running_.feed_back(lane.index, k, value);
    }
    const bool wanted = time_ >= std::min(loop.silent, loop.given.rows() - 1) ||
                        (job_.model.feedback_size > 0 && fed.empty());
    running_.set_wanted(lane.index, wanted);
    return wanted;
  }

  bool has_ended(Lane& lane) {
    const Loop& loop = job_.loops[lane.loop];
    const Index step = time_ - loop.silent;
    if (step < 0) return false;
    if (!lane.envelope.admits_next(running_.outputs.col(lane.index))) {
      job_.failures[lane.loop] = step;
    } else if (job_.visit(lane.loop, step, running_, lane.index) && step + 1 < loop.steps) {
      return false;
    }
    running_.set_wanted(lane.index, false);
    return true;
  }

  LoopJob& job_;
  std::unique_ptr<Running> owned_;
  Running& running_;
  Index time_;
  std::vector<Lane> busy_;
};

}  // namespace

LoopWiring LoopWiring::of(const FittedESN& model, Index fed) {
  const Schema& schema = model.schema;
  std::vector<Index> columns = all(model.inputs).fed;
  std::vector<Index> named = columns;
  bool by_name = !schema.input_names.empty() && size_of(schema.output_names) == fed;
  for (Index k = 0; by_name && k < fed; ++k) {
    const auto found = std::find_if(named.begin() + k, named.end(), [&](Index col) {
      return schema.input_names[col] == schema.output_names[k];
    });
    by_name = found != named.end();
    if (by_name) std::rotate(named.begin() + k, found, found + 1);
  }
  if (by_name) columns = std::move(named);
  return {{columns.begin(), columns.begin() + fed}, {columns.begin() + fed, columns.end()}};
}

LoopWiring LoopWiring::all(Index columns) {
  LoopWiring wiring{std::vector<Index>(columns), {}};
  std::iota(wiring.fed.begin(), wiring.fed.end(), 0);
  return wiring;
}

std::vector<std::optional<Index>> run_loops(const LoopModel& model, const LoopWiring& wiring,
                                            const std::vector<Loop>& loops,
                                            std::optional<double> margin,
                                            const LoopVisitor& visit) {
  const auto length = [&](Index index) { return loops[index].silent + loops[index].steps; };
  std::vector<Index> order;
  double work = 0;
  for (Index index = 0; index < size_of(loops); ++index) {
    if (loops[index].steps > 0) order.push_back(index);
    work += static_cast<double>(length(index)) * model.step_work;
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return length(a) > length(b); });

  LoopJob job{model, wiring, loops, visit, std::vector<std::optional<Index>>(loops.size())};
  const Index lanes = model.lanes_for(size_of(order));
  parallel_blocks(size_of(order), lanes, work, [&](Index first, Index count) {
    LoopGroup group(job, lanes, 0);
    for (Index place = first; place < first + count; ++place) {
      const Loop& loop = loops[order[place]];
      group.add(order[place], envelope_of(model, wiring, loop, margin), loop.state);
    }
    group.finish();
  });
  return std::move(job.failures);
}

std::optional<double> margin_of(const LoopModel& model, const LoopWiring& wiring) {
  if (!model.guarded) return {};
  // A driven run goes wherever its inputs lead.
  return wiring.fed.empty() ? std::numeric_limits<double>::infinity() : blow_up_margin;
}

void run_loops_or_throw(const LoopModel& model, const LoopWiring& wiring,
                        const std::vector<Loop>& loops, const LoopVisitor& visit) {
  const auto failures = run_loops(model, wiring, loops, margin_of(model, wiring), visit);
  for (Index index = 0; index < size_of(failures); ++index) {
    if (const std::optional<Index> step = failures[index]) {
      fail<NumericalError>("the closed loop", loops.size() > 1 ? join(" of series ", index) : "",
                           " blew up at step ", *step,
                           ", far outside the training data: try more data, a smaller radius, a "
                           "larger reg, or ESNSearch with closed_loop=True");
    }
  }
}

Matrix outputs_of(const LoopModel& model, const LoopWiring& wiring,
                  const std::vector<Loop>& loops) {
  std::vector<Index> firsts{0};
  for (const Loop& loop : loops) {
    require_memory(8 * static_cast<double>(loop.steps), "the generated rows");
    firsts.push_back(firsts.back() + loop.steps);
  }
  Matrix outputs = large_matrix(firsts.back(), model.outputs, "the generated rows");
  run_loops_or_throw(model, wiring, loops,
                     [&](Index loop, Index step, Running& running, Index lane) {
                       outputs.row(firsts[loop] + step) = running.outputs.col(lane).transpose();
                       return true;
                     });
  return outputs;
}

Matrix ends_of(const LoopModel& model, const LoopWiring& wiring, const std::vector<Loop>& loops) {
  Matrix ends = Matrix::Zero(size_of(loops), model.state_size + model.outputs);
  run_loops_or_throw(model, wiring, loops,
                     [&](Index loop, Index step, Running& running, Index lane) {
                       if (step + 1 < loops[loop].steps) return true;
                       running.get_state(lane, &ends(loop, 0));
                       ends.row(loop).tail(model.outputs) = running.outputs.col(lane).transpose();
                       return false;
                     });
  return ends;
}

}}
