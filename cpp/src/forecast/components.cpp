#include "components.hpp"

#include <algorithm>
#include <cmath>

#include "dates.hpp"
#include "jumps.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The weight of a longer season's cycle, relative to the next cycle. It forgets slowly, because it
/// has few cycles, and because the main season is fitted again afterwards to follow recent change.
constexpr double longer_season_decay = 0.9;

/// A sparse series' season is ignored below this strength, since a few sales that fall in one phase
/// by chance look like a weak season.
constexpr double least_sparse_strength = 0.7;

/// The rows of the window, and then those of the horizon. A long gap is shortened by whole cycles
/// of the longest season, so that the window reaches across it and stays in phase.
std::vector<Index> rows_around(const SeriesView& values, Index end, Index horizon,
                               const Recipe& recipe) {
  const Index cycle = recipe.seasons.back();
  const Index window = recipe.window();
  std::vector<Index> rows;
  rows.reserve(std::min(end, window) + horizon);
  for (Index row = end - 1, later = -1; row >= 0; --row) {
    if (std::isnan(values(row, 0))) continue;
    const Index missing = later < 0 ? 0 : later - row - 1;
    const Index kept = missing > std::max<Index>(cycle, 4) ? missing % cycle : missing;
    if (size_of(rows) + kept >= window) break;
    for (Index step = 1; step <= kept; ++step) rows.push_back(later - step);
    rows.push_back(later = row);
  }
  std::reverse(rows.begin(), rows.end());
  for (Index step = 0; step < horizon; ++step) rows.push_back(end + step);
  return rows;
}

std::vector<Index> phases_of(const std::vector<Index>& rows, Index length, const SeriesData& data,
                             const Recipe& recipe) {
  if (!data.dated() || !recipe.is_year(length)) return phases_by_step(rows, length);
  std::vector<Index> phases;
  phases.reserve(rows.size());
  for (const Index row : rows) {
    phases.push_back(length == 52 ? week_of_year(data.time(row), recipe.week_anchor)
                                  : Date(day_number(data.time(row))).day_of_common_year);
  }
  return phases;
}

/// Fits a season. Gaps are filled with straight lines for a first estimate, and then with that
/// estimate for a second.
Season season_of(const Values& values, const std::vector<Index>& phases, Index length,
                 double decay) {
  const auto form = Season::Form::multiplicative_if_positive;
  Season rough(values, filled(values), phases, length, form, decay);
  if (rough.strength == 0 || !values.isNaN().any()) return rough;
  const auto factor = rough.factor.head(values.size());
  const auto offset = rough.offset.head(values.size());
  const Values whole = (filled((values - offset) / factor) * factor) + offset;
  return {values, whole, phases, length, form, decay};
}

/// Sets `zero_share` and `counts` from the last `steps` values, before any component is removed.
void count_zeros(Adjusted& adjusted, Index steps) {
  const Decomposition& parts = adjusted.parts;
  const Values recent = parts.rest.tail(std::min(parts.count(), steps)) * parts.unit;
  if (!parts.nonnegative || !(recent == 0).any()) return;
  adjusted.zero_share = static_cast<double>((recent == 0).count()) / (!recent.isNaN()).count();
  adjusted.counts = (recent.isNaN() || recent == recent.floor()).all();
}

/// Marks as closed each phase that has always been zero, if that is too many zeros for chance.
void find_closed_phases(Adjusted& adjusted, Index length) {
  const Decomposition& parts = adjusted.parts;
  const std::vector<Index> phases = phases_by_step(parts.rows, length);
  Values zeros = Values::Zero(length);
  for (Index step = 0; step < parts.count(); ++step) {
    if (std::isnan(parts.rest[step])) continue;
    zeros[phases[step]] += parts.rest[step] == 0 ? 1 : -unbounded;
  }
  for (Index step = 0; step < parts.horizon(); ++step) {
    const double count = zeros[phases[parts.count() + step]];
    if (count >= 4 && std::pow(adjusted.zero_share, count) < 1e-4) adjusted.open[step] = 0;
  }
}

/// Removes the main season, and then each longer one. If there are longer ones, it removes the main
/// season once more, which takes up its recent changes.
void remove_seasons(Adjusted& adjusted, const SeriesData& data, const Recipe& recipe) {
  Decomposition& parts = adjusted.parts;
  std::vector<Index> lengths = recipe.seasons;
  if (lengths.size() > 1) lengths.push_back(lengths.front());
  for (const Index& length : lengths) {
    const Season season = season_of(parts.rest, phases_of(parts.rows, length, data, recipe), length,
                                    length == lengths.front() ? 0.8 : longer_season_decay);
    if (adjusted.is_sparse() && season.strength < least_sparse_strength) continue;
    parts.remove(season);
    adjusted.seasons.then(season);
    if (&length == lengths.data()) adjusted.season_strength = season.strength;
  }
}

}  // namespace

Adjusted remove_components(const SeriesData& data, Index end, Index horizon, const Recipe& recipe,
                           const Effects& effects) {
  std::vector<Index> rows = rows_around(data.values, end, horizon, recipe);
  Values values(size_of(rows) - horizon);
  for (Index step = 0; step < values.size(); ++step) values[step] = data.values(rows[step], 0);
  const Window window(values, 0, 0, values.size(), data.covariates.cols() > 0 || effects.exist());
  Adjusted adjusted{Decomposition(window, std::move(rows))};
  Decomposition& parts = adjusted.parts;
  count_zeros(adjusted, std::max<Index>(48, 2 * recipe.seasons.back()));
  for (const Index length : recipe.seasons) {
    if (adjusted.zero_share > 0 && 4 * length <= parts.count())
      find_closed_phases(adjusted, length);
  }
  effects.remove_from(parts);
  adjusted.values = parts.rest;
  if (!adjusted.is_sparse()) remove_jumps(parts, recipe.seasons.back());
  remove_seasons(adjusted, data, recipe);
  return adjusted;
}

}}
