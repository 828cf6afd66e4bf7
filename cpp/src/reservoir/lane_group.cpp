#include "lane_group.hpp"

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Stretches that advance in step, one in each lane of a stepper.
class LaneGroup {
 public:
  LaneGroup(const RunContext& context, Index lanes, Index time)
      : context_(context),
        stepper_(context.reservoir.stepper(lanes)),
        drive_(Matrix::Zero(context.scaler.cols(), lanes)),
        state_(context.reservoir.state_size()),
        noise_{context.noise},
        time_(time) {
    if (context.destination.make_projector) projector_ = context.destination.make_projector(lanes);
    sums_.setZero(context.destination.rows_kept == RowsKept::mean ? context.destination.stride : 0,
                  lanes);
  }

  void add(const Stretch& stretch, const double* state, Index pauses_done = 0) {
    stepper_->set_state(size_of(busy_), state);
    busy_.push_back({&stretch, size_of(busy_), pauses_done});
  }

  /// Runs every stretch to its end; the last few, for which all lanes would be wasteful, singly.
  void finish() {
    const Index fewest = drive_.cols() > 1 ? wide_step_cost : 1;
    while (size_of(busy_) >= fewest) {
      Index stop = busy_.front().next_stop();
      for (const Lane& lane : busy_) stop = std::min(stop, lane.next_stop());
      advance_to(stop);
      const auto ended = [&](Lane& lane) { return lane.next_stop() == time_ && ends_here(lane); };
      busy_.erase(std::remove_if(busy_.begin(), busy_.end(), ended), busy_.end());
    }
    for (const Lane& lane : busy_) {
      stepper_->get_state(lane.index, state_.data());
      LaneGroup single(context_, 1, time_);
      single.add(*lane.stretch, state_.data(), lane.pauses_done);
      if (sums_.size() > 0) single.sums_ = sums_.col(lane.index);
      single.finish();
    }
  }

 private:
  struct Lane {
    const Stretch* stretch;
    Index index;
    Index pauses_done;

    bool pause_ahead() const { return pauses_done < size_of(stretch->pauses); }
    Index next_stop() const {
      return pause_ahead() ? stretch->pauses[pauses_done] : stretch->length;
    }
  };

  bool ends_here(Lane& lane) {
    const Stretch& stretch = *lane.stretch;
    if (lane.pause_ahead()) {
      stepper_->get_state(lane.index, state_.data());
      if (stretch.pause(lane.pauses_done++, state_)) return true;
    }
    if (time_ < stretch.length) return false;
    if (stretch.end != nullptr) stepper_->get_state(lane.index, stretch.end);
    return true;
  }

  void advance_to(Index stop) {
    const Index patience = context_.reservoir.step_work() > 1e6 ? 0 : 63;
    for (; time_ < stop; ++time_) {
      if ((time_ & patience) == 0) check_interrupt();
      for (const Lane& lane : busy_) load_drive(lane);
      stepper_->step(drive_, noise_);
      std::visit([&](auto* rows) { emit(rows); }, context_.destination.rows);
    }
  }

  void load_drive(const Lane& lane) {
    const Piece& piece = *lane.stretch->piece;
    const Index row = lane.stretch->first + time_;
    for (Index col = 0; col < drive_.rows(); ++col) {
      drive_(col, lane.index) = context_.scaler.apply(piece.drive(row, col), col);
    }
    if (noise_.amplitude > 0) {
      noise_.keys[lane.index] = static_cast<std::uint32_t>(Random(piece.noise_key + row).bits());
    }
  }

  template <class Out>
  void emit(Out* first_row) {
    const Destination& destination = context_.destination;
    if (destination.rows_kept != RowsKept::all) return pool(first_row);
    PerLane<Out*> rows{};
    PerLane<const Piece*> pieces{};
    for (const Lane& lane : busy_) {
      const Stretch& stretch = *lane.stretch;
      if (time_ < stretch.silent) continue;
      pieces[lane.index] = stretch.piece;
      rows[lane.index] =
          first_row + ((stretch.piece->first_output + stretch.first + time_) * destination.stride);
    }
    if (!projector_) return stepper_->write(destination.signal, rows);
    const Matrix& projected = projector_(stepper_->features(), pieces);
    for (Index lane = 0; lane < projected.cols(); ++lane) {
      if (rows[lane] == nullptr) continue;
      for (Index k = 0; k < projected.rows(); ++k)
        rows[lane][k] = static_cast<Out>(projected(k, lane));
    }
  }

  /// Keeps one row for each piece.
  template <class Out>
  void pool(Out* first_row) {
    const Destination& destination = context_.destination;
    const bool averaging = destination.rows_kept == RowsKept::mean;
    if (averaging) stepper_->add_features_to(sums_);
    for (const Lane& lane : busy_) {
      const Stretch& stretch = *lane.stretch;
      if (time_ + 1 < stretch.length) continue;
      PerLane<Out*> rows{};
      Out* const row = rows[lane.index] =
          first_row + (stretch.piece->first_output * destination.stride);
      if (!averaging) stepper_->write(Signal::features, rows);
      for (Index k = 0; k < sums_.rows(); ++k) {
        row[k] = static_cast<Out>(sums_(k, lane.index) / static_cast<double>(stretch.length));
      }
    }
  }

  const RunContext& context_;
  std::unique_ptr<Stepper> stepper_;
  Matrix drive_;
  Projector projector_;
  Matrix sums_;  ///< Of the features so far, if their mean is wanted.
  Vector state_;
  Noise noise_;
  Index time_;
  std::vector<Lane> busy_;
};

}  // namespace

void run_stretches(const RunContext& context, std::vector<Stretch> stretches) {
  std::stable_sort(stretches.begin(), stretches.end(),
                   [](const Stretch& a, const Stretch& b) { return a.length > b.length; });
  const Index count = size_of(stretches);
  const Index lanes = context.reservoir.lanes_for(count);
  double work = 0;
  for (const Stretch& stretch : stretches) {
    work += static_cast<double>(stretch.length) * context.reservoir.step_work();
  }
  // Python callables hold the GIL, so threads would only queue for it.
  const bool threaded = !context.reservoir.calls_python();
  parallel_for(divide_up(count, lanes), threaded ? work : 0, [&](Index group_index) {
    LaneGroup group(context, lanes, 0);
    for (Index index = group_index * lanes; index < std::min(count, (group_index + 1) * lanes);
         ++index) {
      group.add(stretches[index], stretches[index].start);
    }
    group.finish();
  });
}

}}
