#include "reservoir/windows.hpp"

#include <deque>

#include "core/memory.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// About 90 MB, but long enough to cut into lanes even for a large reservoir, whose readout
/// needs more than that anyway.
Index most_rows(Index width) {
  constexpr Index values = 11'000'000;
  return std::clamp<Index>(std::max(values / width, std::min<Index>(3 * width, 12288)), 1, 32768);
}

/// A series that has begun, and its state so far.
struct Cursor {
  Index series;
  Index step;
  Vector state;
};

}  // namespace

FeatureWindows::FeatureWindows(const Reservoir& reservoir, const Scaler& scaler,
                               std::vector<Piece> series, RunOptions options, Shape shape)
    : reservoir_(reservoir),
      scaler_(scaler),
      series_(std::move(series)),
      options_(options),
      shape_(shape) {
  Index steps = 0;
  for (const Piece& piece : series_) steps += piece.drive.rows();
  const Index windows = divide_up(steps, most_rows(shape.width));
  whole_ = windows == 1;
  table_ = large_matrix(divide_up(steps, windows), shape.width, "a window of states");
}

void FeatureWindows::for_each(const Visitor& visit) {
  if (filled_) {
    visit(table_, spans_);
    return;
  }
  const Index side_by_side = shape_.in_order ? 1 : 2 * reservoir_.lanes();
  std::deque<Cursor> begun;
  for (Index next = 0; next < size_of(series_) || !begun.empty();) {
    const Index waiting = size_of(begun) + size_of(series_) - next;
    const Index share = divide_up(table_.rows(), whole_ ? 1 : std::min(side_by_side, waiting));
    std::vector<Piece> pieces;
    spans_.clear();
    for (Index row = 0, index = 0; row < table_.rows() && index < waiting; ++index) {
      if (index == size_of(begun)) begun.push_back({next++, 0, {}});
      Cursor& cursor = begun[index];
      const Piece& whole = series_[cursor.series];
      const Index left = whole.drive.rows() - cursor.step;
      const Index count = std::min({left, share, table_.rows() - row});
      if (count < left) cursor.state.resize(reservoir_.state_size());
      pieces.push_back({whole.drive.middle_rows(cursor.step, count), row,
                        cursor.step == 0 ? whole.start : cursor.state.data(),
                        count == left ? whole.end : cursor.state.data(),
                        whole.noise_key + cursor.step});
      spans_.push_back({cursor.series, cursor.step, row, count});
      cursor.step += count;
      row += count;
    }
    run(reservoir_, scaler_, pieces, {table_.data() + shape_.first_col, shape_.width}, options_);
    filled_ = whole_;
    if (!visit(table_, spans_)) return;
    const auto ended = [&](const Cursor& cursor) {
      return cursor.step == series_[cursor.series].drive.rows();
    };
    begun.erase(std::remove_if(begun.begin(), begun.end(), ended), begun.end());
  }
}

}}
