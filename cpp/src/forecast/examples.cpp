#include "examples.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "local_clock.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index origins_per_series = 80;
constexpr Index origins_wanted = 4000;
constexpr Index fewest_origins = 1000;
constexpr Index most_origins = 200'000;
constexpr Index most_targets = 5'000'000;
constexpr Index most_window_steps = 12'000'000;
constexpr Index shortest_window = 5;

/// Calls `visit(series, end)` for each of the last `depth` origins that follows a value and, if the
/// series is long enough, two whole cycles of each season and of the year.
template <class Visit>
void for_each_origin(const std::vector<LocalSeries>& all, Index depth, const Recipe& recipe,
                     const Visit& visit) {
  for (Index index = 0; index < size_of(all); ++index) {
    check_interrupt();
    const SeriesView& series = all[index].data().values;
    const Index length = observed_length(series);
    const Index start = series.rows() - observed_length(series.reversed());
    Index needed = shortest_window;
    for (const Index season : recipe.seasons) {
      if (length - start > 2 * season) needed = std::max(needed, 2 * season);
    }
    if (const double steps = (days_to_show_year + 30) / recipe.step_days;
        recipe.has_calendar() && length - start > steps) {
      needed = std::max(needed, static_cast<Index>(days_to_show_year / recipe.step_days) + 2);
    }
    for (Index end = std::max(start + needed, length - depth); end < length; ++end) {
      if (!std::isnan(series(end - 1, 0))) visit(index, end);
    }
  }
}

}  // namespace

Examples::Examples(const Panel& panel, Index horizon, const Recipe& recipe, Random random) {
  std::vector<LocalSeries> all;
  all.reserve(panel.size());
  for (Index index = 0; index < panel.size(); ++index) {
    all.emplace_back(SeriesData::of(panel, {}, index), horizon, recipe);
  }
  // With steps under a day, neighbouring origins are much alike, so they are sampled from a longer
  // stretch.
  const Index thinning = recipe.has_fine_steps() ? 4 : 1;
  const Index share = thinning * origins_wanted / panel.size();
  const Index depth = horizon + std::max(thinning * origins_per_series, share);
  Index left = 0;
  Index window_steps = 1;
  for_each_origin(all, depth, recipe, [&](Index, Index end) {
    ++left;
    window_steps += std::min(end, recipe.window());
  });
  Index rows = std::min(left, std::clamp(most_targets / horizon, origins_wanted, most_origins));
  rows = std::min(rows, std::max(fewest_origins, most_window_steps * left / window_steps));
  rows = std::min(rows, std::max(origins_wanted, left / thinning));
  for_each_origin(all, depth, recipe, [&](Index series, Index end) {
    if (random.below(left--) >= rows - size_of(ends)) return;  // Knuth's selection sampling
    cases.series.push_back(series);
    ends.push_back(end);
  });

  cases.resize(rows);
  sizes.resize(rows);
  first_recent.resize(rows);
  for (Matrix* matrix : {&targets, &weights, &spreads}) {
    *matrix = large_matrix(rows, horizon, "the forecaster's targets");
  }
  // Bands follow the latest errors, which must take in every phase of the seasons.
  const Index calibrated_steps =
      std::max({divide_up(horizon, 2), recipe.seasons.back(), share / 2});
  const auto describe = [&](Index row, Origin origin) {
    const SeriesView& series = all[cases.series[row]].data().values;
    const Index later = observed_length(series) - ends[row];
    for (Index step = 0; step < horizon; ++step) {
      const double value = step < later ? series(ends[row] + step, 0) : gap;
      const double target = (value - origin.base[step]) / origin.scale[step];
      const bool usable = !origin.flat && std::isfinite(target) && value >= origin.lowest &&
                          value <= origin.highest;
      targets(row, step) = usable ? target : gap;
      weights(row, step) = origin.scale[step] / origin.naive_error;
      spreads(row, step) = origin.spread[step] / origin.scale[step];
    }
    sizes[row] = is_sparse(origin.kind) && !origin.flat ? origin.scale[0] : 0;
    first_recent[row] = later - calibrated_steps;
    cases.set(row, origin);
  };
  parallel_blocks(rows, block_rows, 2e4 * rows, [&](Index first, Index count) {
    std::optional<OriginReader> reader;
    for (Index row = first; row < first + count; ++row) {
      check_interrupt();
      if (row == first || cases.series[row] != cases.series[row - 1]) {
        reader.emplace(all[cases.series[row]].data(), recipe);
      }
      describe(row, reader->at(ends[row], horizon));
    }
  });
  if (rows == 0) return;
  sizes /= sizes.maxCoeff() + tiny;
  sizes *= static_cast<double>((sizes.array() > 0).count()) / (sizes.sum() + tiny);
}

}}
