#pragma once

#include "core/simd.hpp"
#include "reservoir/sequences.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a reservoir of dilation d hears of a channel u, which stands at u[0] before its start:
///
///   level          u[t]
///   step_change    u[t] - u[t - 1]
///   change         u[t] - u[t - d]
///   smooth_change  the sum of the last d changes, which averages noise out
enum class InputView { level, step_change, change, smooth_change };
constexpr std::array<const char*, 4> names_of(InputView /*unused*/) {
  return {"level", "step_change", "change", "smooth_change"};
}

struct DilatedInput {
  Index dilation = 1;
  InputView view = InputView::level;
  std::vector<Index> channels = {};
  bool backwards = false;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("dilation", dilation);
    visit("view", view);
    visit("channels", channels);
    visit("backwards", backwards);
  }
};

/// Reads sequences side by side, one in each lane, a step at a time. It remembers only as many
/// steps as its view needs.
template <class T>
class LaneReader {
 public:
  static constexpr int lanes = line_size<T>;
  using Lanes = Packet<T, lanes>;

  /// From 1 to `lanes` sequences.
  LaneReader(const DilatedInput& input, const Scaler& scaler, const Sequence* first, Index count);

  Index longest() const { return longest_; }

  /// Moves to the next step; the first call, to step 0.
  void advance();

  /// A row for each channel, and a column for each lane.
  const MatrixOf<T>& values() const { return values_; }

  /// 1 where the step has a value, and 0 in a gap or past a sequence's end.
  const Lanes& observed() const { return observed_; }

  /// How far each sequence has come, from 0 to 1.
  Lanes progress() const { return (static_cast<T>(time_) + T(0.5)) * step_share_; }

 private:
  static constexpr Index read_ahead = 32;

  void read_steps();
  auto scaled(Index channel, Index time) const {
    const Index row = (channel * kept_) + (std::max<Index>(time, 0) & (kept_ - 1));
    return packet_at<lanes>(recent_.data() + (row * lanes));
  }

  const DilatedInput& input_;
  const Scaler& scaler_;
  std::vector<Sequence> sequences_;
  Index longest_ = 0;
  Index time_ = -1;
  Index kept_ = read_ahead;  ///< A power of two.
  Matrix recent_;            ///< For each channel, a ring of `kept_` scaled steps.
  Matrix running_sums_;
  MatrixOf<T> values_;
  Eigen::Array<T, lanes, read_ahead> observed_ahead_;
  Lanes observed_ = Lanes::Zero();
  Lanes step_share_ = Lanes::Zero();
};

}}
