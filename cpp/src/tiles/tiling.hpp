#pragma once

#include <numeric>

#include "core/series.hpp"
#include "echogate/model/tiled_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// `count` numbers from `first` on.
inline std::vector<Index> index_range(Index first, Index count) {
  std::vector<Index> range(count);
  std::iota(range.begin(), range.end(), first);
  return range;
}

/// The values in one row of a field. Throws std::invalid_argument if the grid is impossible.
Index columns_of(const Grid& grid);

/// For messages: "point 7", or "point (2, 5), variable 1".
std::string place_of(const Grid& grid, Index column);

/// Throws std::invalid_argument, with the place, if a value is not finite. The records hold these
/// `columns` of the grid or, if there are none, all of them.
void check_field(const Batch& records, std::string_view name, const Grid& grid,
                 const std::vector<Index>& columns = {});

/// Which columns of a field each tile reads and predicts.
///
/// A tile's inputs are its own values, which are also its outputs, and then those of its halo.
/// Where the tile does not divide an axis, the last one is moved back to overlap its neighbour.
class Tiling {
 public:
  static constexpr Index outside = -1;

  /// Throws std::invalid_argument, naming the axis, if a tile or a halo does not fit the grid.
  explicit Tiling(TileLayout layout);

  const TileLayout& layout() const { return layout_; }
  Index tiles() const { return tiles_; }
  std::vector<Index> all_tiles() const { return index_range(0, tiles_); }
  Index inputs() const { return size_of(offsets_) * variables(); }
  Index outputs() const { return own_points_ * variables(); }

  /// The column of each input; `outside` beyond an edge that is not periodic.
  std::vector<Index> input_columns(Index tile) const;

  /// The column of each output; `outside` where an earlier tile predicts it.
  std::vector<Index> output_columns(Index tile) const;

  /// All that these tiles read, in rising order.
  std::vector<Index> columns_read_by(const std::vector<Index>& tiles) const;

  /// How far each input lies from the tile, in halos: 0 inside it, and 1 at the halo's side.
  Vector distances() const;

  /// The tiles of each readout. The largest group comes first.
  std::vector<std::vector<Index>> groups() const;

 private:
  Index axes() const { return size_of(layout_.grid.sizes); }
  Index variables() const { return layout_.grid.variables.value_or(1); }

  /// For each axis, the first point that the tile would have if it were not moved back.
  std::vector<Index> nominal_corner(Index tile) const;
  Index moved_back(Index first, Index axis) const {
    return std::min(first, layout_.grid.sizes[axis] - layout_.tile[axis]);
  }

  TileLayout layout_;
  std::vector<Index> counts_;  ///< Of tiles along each axis.
  Index tiles_ = 1;
  Index own_points_ = 1;
  std::vector<std::vector<Index>> offsets_;  ///< Of each point that is read, from the corner.
};

/// Up to `count` of the items, evenly spread.
std::vector<Index> spread_among(const std::vector<Index>& items, Index count);

}}
