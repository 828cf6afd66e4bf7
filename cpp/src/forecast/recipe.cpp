#include "recipe.hpp"

#include <algorithm>
#include <cmath>

#include "dates.hpp"
#include "season_search.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index longest_memory = 36'000;

double mean_step_days(const Panel& panel) {
  double days = 0;
  double steps = 0;
  for (const SeriesView& times : panel.times) {
    days += (times(times.rows() - 1, 0) - times(0, 0)) / seconds_a_day;
    steps += static_cast<double>(times.rows() - 1);
  }
  return steps > 0 && days > 0 ? days / steps : 0;
}

bool is_near(double value, double expected) { return std::abs(value - expected) < 0.01 * expected; }

}  // namespace

Recipe Recipe::choose(const Panel& panel, const std::vector<Index>& given) {
  Recipe recipe;
  recipe.seasons = given.empty() ? std::vector{find_season_length(panel.series)} : given;
  std::sort(recipe.seasons.begin(), recipe.seasons.end());
  recipe.seasons.erase(std::unique(recipe.seasons.begin(), recipe.seasons.end()),
                       recipe.seasons.end());
  if (recipe.seasons.size() > 1 && recipe.main_season() == 1) {
    recipe.seasons.erase(recipe.seasons.begin());
  }
  recipe.step_days = mean_step_days(panel);
  if (const Index main = recipe.main_season(); given.size() < 2 && main > 1) {
    const bool week_is_offered = is_near(recipe.step_days * main, 1);
    const Index longer = find_longer_season(panel.series, main, week_is_offered);
    if (longer > main) recipe.seasons.push_back(longer);
  }
  if (is_near(recipe.step_days, 7)) recipe.week_anchor = find_week_anchor(panel);
  return recipe;
}

bool Recipe::has_fine_steps() const {
  return main_season() >= 20 && (step_days > 0 ? step_days < 1 : main_season() % 24 == 0);
}

bool Recipe::is_year(Index length) const {
  return (length == 52 && is_near(step_days, 7)) || (length == 365 && is_near(step_days, 1));
}

Index Recipe::window() const {
  const Index longest = seasons.back();
  if (revision == 1 || longest < 20) return std::max<Index>(160, 8 * longest);
  return std::clamp<Index>(6000, 4 * longest, 16 * longest);
}

Index Recipe::memory(bool has_covariates) const {
  if (revision == 1) return std::max<Index>(has_covariates ? 1100 : 0, window());
  if (!has_covariates && !has_calendar()) return window();
  const double steps = step_days > 0 ? 1130 / step_days : 50.0 * seasons.back();
  return std::max(window(), static_cast<Index>(std::clamp<double>(steps, 1100, longest_memory)));
}

void Recipe::check() const {
  require(revision == 1 || revision == 2, "there is no revision ", revision, " of the method");
  require(!seasons.empty() && seasons.front() >= 1 && seasons.back() <= 100'000'000 &&
              std::is_sorted(seasons.begin(), seasons.end()),
          "the seasons must rise from 1 to 100000000 at most");
  require(std::isfinite(step_days) && step_days >= 0 && week_anchor >= -6 && week_anchor <= 6,
          "the length of a step, or the anchor of the weeks, is out of range");
}

}}
