#include "examples.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index origins_per_series = 80;
constexpr Index origins_wanted = 4000;
constexpr Index most_origins = 200'000;
constexpr Index most_targets = 5'000'000;
constexpr Index shortest_window = 5;

/// Calls `visit(series, end)` for each origin that follows a value and, if the series is long
/// enough, two whole cycles.
template <class Visit>
void for_each_origin(const Panel& panel, Index depth, Index season_length, const Visit& visit) {
  for (Index index = 0; index < panel.size(); ++index) {
    check_interrupt();
    const SeriesView& series = panel.series[index];
    const Index length = observed_length(series);
    const Index start = series.rows() - observed_length(series.reversed());
    const Index cycles = std::max(2 * season_length, shortest_window);
    const Index earliest = start + (length - start > cycles ? cycles : shortest_window);
    for (Index end = std::max(earliest, length - depth); end < length; ++end) {
      if (!std::isnan(series(end - 1, 0))) visit(index, end);
    }
  }
}

}  // namespace

Examples::Examples(const Panel& panel, Index horizon, Index season_length, Random random) {
  const Index share = origins_wanted / panel.size();
  const Index depth = horizon + std::max(origins_per_series, share);
  Index left = 0;
  for_each_origin(panel, depth, season_length, [&](Index, Index) { ++left; });
  const Index rows =
      std::min(left, std::clamp(most_targets / horizon, origins_wanted, most_origins));
  for_each_origin(panel, depth, season_length, [&](Index series, Index end) {
    if (random.below(left--) >= rows - size_of(ends)) return;  // Knuth's selection sampling
    cases.series.push_back(series);
    ends.push_back(end);
  });

  cases.shapes.resize(rows);
  for (Matrix* matrix : {&targets, &weights, &spreads}) {
    *matrix = large_matrix(rows, horizon, "the forecaster's targets");
  }
  const auto describe = [&](Index row) {
    const SeriesView& series = panel.series[cases.series[row]];
    const Index end = ends[row];
    const Index later = observed_length(series) - end;
    SeriesView past;
    SeriesView future;
    if (!panel.covariates.empty()) {
      past = panel.covariates[cases.series[row]].middle_rows(0, end);
      future = panel.covariates[cases.series[row]].middle_rows(end, later);
    }
    const Origin origin(series.middle_rows(0, end), past, future, horizon, season_length);
    cases.shapes[row] = origin.shape;
    for (Index step = 0; step < horizon; ++step) {
      const double value = step < later ? series(end + step, 0) : gap;
      const double target = (value - origin.base[step]) / origin.scale[step];
      const bool usable = !origin.flat && std::isfinite(target) && value >= origin.lowest &&
                          value <= origin.highest;
      const bool recent = later - step <= std::max(horizon, share);
      targets(row, step) = usable ? target : gap;
      weights(row, step) = origin.scale[step] / origin.naive_error;
      spreads(row, step) = recent ? origin.spread[step] / origin.scale[step] : gap;
    }
  };
  parallel_blocks(rows, block_rows, 2e4 * rows, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      check_interrupt();
      describe(row);
    }
  });
}

}}
