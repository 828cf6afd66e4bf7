#include "tiles/tiling.hpp"

#include <algorithm>

#include "core/memory.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// The position along each axis of the item at `index` in C order.
std::vector<Index> unravel(Index index, const std::vector<Index>& sizes) {
  std::vector<Index> position(sizes.size());
  for (Index axis = size_of(sizes) - 1; axis >= 0; --axis) {
    position[axis] = index % sizes[axis];
    index /= sizes[axis];
  }
  return position;
}

std::string listed(const std::vector<Index>& numbers) {
  std::string text = join(numbers.front());
  for (Index axis = 1; axis < size_of(numbers); ++axis) text += join(", ", numbers[axis]);
  return numbers.size() > 1 ? join("(", text, ")") : text;
}

}  // namespace

Index columns_of(const Grid& grid) {
  require(!grid.sizes.empty() && grid.sizes.size() <= 3, "a field has 1 to 3 axes of space, got ",
          grid.sizes.size());
  require(
      grid.variables.value_or(1) > 0 && *std::min_element(grid.sizes.begin(), grid.sizes.end()) > 0,
      "the field is empty: its grid has ", listed(grid.sizes), " points, of ",
      grid.variables.value_or(1), " variables");
  auto columns = static_cast<double>(grid.variables.value_or(1));
  for (const Index size : grid.sizes) columns *= static_cast<double>(size);
  require_memory(8 * columns, "one step of the field");
  return static_cast<Index>(columns);
}

std::string place_of(const Grid& grid, Index column) {
  const Index variables = grid.variables.value_or(1);
  return join("point ", listed(unravel(column / variables, grid.sizes)),
              grid.variables ? join(", variable ", column % variables) : "");
}

void check_field(const Batch& records, std::string_view name, const Grid& grid,
                 const std::vector<Index>& columns) {
  for (Index index = 0; index < size_of(records); ++index) {
    const SeriesView& record = records[index];
    const std::string title = series_name(records, index, name);
    require(record.rows() > 0, title, " has no steps");
    require(!columns.empty() || record.cols() == columns_of(grid), title, " has ", record.cols(),
            " values at each step, but the grid has ", listed(grid.sizes), " points",
            grid.variables ? join(" of ", *grid.variables, " variables") : "");
    if (const auto bad = find_bad_value(record, Gaps::refused)) {
      fail<std::invalid_argument>(title, " contains ", bad->what, " at step ", bad->row, ", ",
                                  place_of(grid, columns.empty() ? bad->col : columns[bad->col]));
    }
  }
}

Tiling::Tiling(TileLayout layout) : layout_(std::move(layout)) {
  const auto& [grid, tile, halo, periodic, shared] = layout_;
  columns_of(grid);
  require(size_of(tile) == axes() && size_of(halo) == axes() && size_of(periodic) == axes(),
          "tile, halo and periodic need an entry for each axis");
  std::vector<Index> window;
  Index points = 1;
  for (Index axis = 0; axis < axes(); ++axis) {
    const Index size = grid.sizes[axis];
    require(tile[axis] >= 1 && tile[axis] <= size, "tile is ", tile[axis], ", but axis ", axis,
            " of the grid has ", size, " points: it must be from 1 to that");
    require(halo[axis] >= 0, "halo must not be negative, got ", halo[axis]);
    require(halo[axis] <= size / 2, "a halo of ", halo[axis], " on each side is wider than axis ",
            axis, " of the grid, which has ", size, " points: it can be at most ", size / 2);
    tiles_ *= counts_.emplace_back(divide_up(size, tile[axis]));
    own_points_ *= tile[axis];
    points *= window.emplace_back(tile[axis] + (2 * halo[axis]));
  }
  offsets_.reserve(points);
  for (Index point = 0; point < points; ++point) {
    std::vector<Index>& offset = offsets_.emplace_back(unravel(point, window));
    for (Index axis = 0; axis < axes(); ++axis) offset[axis] -= halo[axis];
  }
  std::stable_partition(offsets_.begin(), offsets_.end(), [&](const std::vector<Index>& offset) {
    return std::equal(offset.begin(), offset.end(), layout_.tile.begin(),
                      [](Index at, Index size) { return at >= 0 && at < size; });
  });
}

std::vector<Index> Tiling::nominal_corner(Index tile) const {
  std::vector<Index> corner = unravel(tile, counts_);
  for (Index axis = 0; axis < axes(); ++axis) corner[axis] *= layout_.tile[axis];
  return corner;
}

std::vector<Index> Tiling::input_columns(Index tile) const {
  const std::vector<Index> corner = nominal_corner(tile);
  std::vector<Index> columns;
  columns.reserve(inputs());
  for (const std::vector<Index>& offset : offsets_) {
    Index point = 0;
    bool inside = true;
    for (Index axis = 0; axis < axes(); ++axis) {
      const Index size = layout_.grid.sizes[axis];
      const Index at = moved_back(corner[axis], axis) + offset[axis];
      inside = inside && (layout_.periodic[axis] || (at >= 0 && at < size));
      point = (point * size) + ((at + size) % size);
    }
    for (Index variable = 0; variable < variables(); ++variable)
      columns.push_back(inside ? (point * variables()) + variable : outside);
  }
  return columns;
}

std::vector<Index> Tiling::output_columns(Index tile) const {
  const std::vector<Index> corner = nominal_corner(tile);
  std::vector<Index> columns = input_columns(tile);
  columns.resize(outputs());
  for (Index k = 0; k < outputs(); ++k) {
    for (Index axis = 0; axis < axes(); ++axis) {
      if (moved_back(corner[axis], axis) + offsets_[k / variables()][axis] < corner[axis])
        columns[k] = outside;
    }
  }
  return columns;
}

std::vector<Index> Tiling::columns_read_by(const std::vector<Index>& tiles) const {
  std::vector<Index> all;
  for (const Index tile : tiles) {
    const std::vector<Index> columns = input_columns(tile);
    std::remove_copy(columns.begin(), columns.end(), std::back_inserter(all), outside);
  }
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

Vector Tiling::distances() const {
  Vector distances = Vector::Zero(inputs());
  for (Index input = 0; input < inputs(); ++input) {
    for (Index axis = 0; axis < axes(); ++axis) {
      const Index at = offsets_[input / variables()][axis];
      const auto beyond = static_cast<double>(std::max(-at, at + 1 - layout_.tile[axis]));
      if (beyond > 0)
        distances[input] =
            std::hypot(distances[input], beyond / static_cast<double>(layout_.halo[axis]));
    }
  }
  return distances;
}

std::vector<std::vector<Index>> Tiling::groups() const {
  // Along each axis, a tile lies at a place of its own, or anywhere (-1) if it sees no edge.
  std::map<std::vector<Index>, std::vector<Index>> by_place;
  for (Index tile = 0; tile < tiles_; ++tile) {
    std::vector<Index> place = nominal_corner(tile);
    for (Index axis = 0; layout_.shared && axis < axes(); ++axis) {
      const Index first = moved_back(place[axis], axis) - layout_.halo[axis];
      const Index end = first + layout_.tile[axis] + (2 * layout_.halo[axis]);
      if (layout_.periodic[axis] || (first >= 0 && end <= layout_.grid.sizes[axis]))
        place[axis] = -1;
    }
    by_place[place].push_back(tile);
  }
  std::vector<std::vector<Index>> groups;
  groups.reserve(by_place.size());
  for (auto& entry : by_place) groups.push_back(std::move(entry.second));
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return groups;
}

std::vector<Index> spread_among(const std::vector<Index>& items, Index count) {
  std::vector<Index> chosen(std::min(count, size_of(items)));
  for (Index k = 0; k < size_of(chosen); ++k)
    chosen[k] = items[((2 * k) + 1) * size_of(items) / (2 * size_of(chosen))];
  return chosen;
}

}}
