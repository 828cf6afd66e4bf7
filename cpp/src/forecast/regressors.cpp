#include "regressors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "dates.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr int year_harmonics = 6;
constexpr int day_harmonics = 2;
constexpr double full_turn = 6.283185307179586;

/// Beyond this many columns, covariates act the same through the day.
constexpr Index most_varying_columns = 32;

/// max(x - knot, 0) at a few quantiles of the known values; none if those are few.
std::vector<Values> hinges_of(const Values& values, Index known) {
  std::vector<Values> hinges;
  if (known < 40) return hinges;
  Values sorted(divide_up(known, divide_up(known, 2000)));
  for (Index k = 0; k < sorted.size(); ++k) sorted[k] = values[k * known / sorted.size()];
  std::sort(sorted.begin(), sorted.end());
  double previous = sorted[0];
  for (const double level : {0.08, 0.25, 0.5, 0.75, 0.92}) {
    const double knot = sorted[static_cast<Index>(level * sorted.size())];
    if (knot > previous && knot < sorted[sorted.size() - 1]) {
      hinges.emplace_back((values - knot).max(0));
      previous = knot;
    }
  }
  return hinges;
}

/// The sine and the cosine of each of the first `count` multiples of these shares of a turn.
std::vector<std::vector<Values>> harmonics_of(const Values& turns, int count) {
  const Values sine = (full_turn * turns).sin();
  const Values cosine = (full_turn * turns).cos();
  std::vector<std::vector<Values>> pairs{{sine, cosine}};
  while (size_of(pairs) < count) {
    const std::vector<Values> last = pairs.back();
    pairs.push_back({(last[0] * cosine) + (last[1] * sine), (last[1] * cosine) - (last[0] * sine)});
  }
  return pairs;
}

/// A day's three labels: its day of the month, whether it is a month's last, and its date.
constexpr Index last_of_month = 31;
constexpr Index first_date = 32;
constexpr Index label_count = first_date + 365;

std::array<Index, 3> labels_of(Index day) {
  const Date date(day);
  return {date.day_of_month, Date(day + 1).day_of_month == 0 ? last_of_month : label_count,
          first_date + date.day_of_common_year};
}

}  // namespace

Regressors::Regressors(const SeriesData& data, const Recipe& recipe, Index first, Index known,
                       Index count) {
  const Index day = recipe.main_season();
  const bool fine = recipe.has_fine_steps() && known >= 14 * day;
  for (Index col = 0; col < data.covariates.cols(); ++col) {
    const Window past(data.covariates, col, first, known, true);
    Values values(count);
    values.head(known) = past.values;
    for (Index row = known; row < count; ++row) {
      values[row] = std::clamp(data.covariate(first + row, col) / past.unit, -1e100, 1e100);
    }
    if (!past.values.isNaN().all()) add_covariate(filled(values), known, fine ? day : 0);
  }

  if (fine && size() > 0 && size() <= most_varying_columns) {
    Values turns(count);
    for (Index row = 0; row < count; ++row) turns[row] = static_cast<double>(row % day) / day;
    const auto waves = harmonics_of(turns, day_harmonics);
    const Index plain = size();
    for (Index start = 0, end = 0; start < plain; start = end) {
      std::vector<Values> products;
      for (; end < plain && groups[end] == groups[start]; ++end) {
        const Values centred = columns[end] - columns[end].head(known).mean();
        for (const auto& pair : waves) {
          for (const Values& wave : pair) products.emplace_back(centred * wave);
        }
      }
      add_group(std::move(products));
    }
  }
}

bool Regressors::add_year(const SeriesData& data, Index first, Index known, Index count) {
  if (data.time(first + known) - data.time(first) < days_to_show_year * seconds_a_day) return false;
  Values years(count);
  for (Index row = 0; row < count; ++row) {
    const double since_1970 = data.time(first + row) / (365.2425 * seconds_a_day);
    years[row] = since_1970 - std::floor(since_1970);
  }
  for (auto& pair : harmonics_of(years, year_harmonics)) add_group(std::move(pair));
  return true;
}

Values Regressors::combined(const Vector& weights, Index count) const {
  Values sum = Values::Zero(count);
  for (Index col = 0; col < size(); ++col) sum += weights[col] * columns[col];
  return sum;
}

void Regressors::add_group(std::vector<Values> members) {
  const Index group = groups.empty() ? 0 : groups.back() + 1;
  for (Values& column : members) {
    columns.push_back(std::move(column));
    groups.push_back(group);
  }
}

void Regressors::add_covariate(Values values, Index known, Index day) {
  const double low = values.head(known).minCoeff();
  const double range = values.head(known).maxCoeff() - low;
  if (range <= 1e-12) {  // nothing is known of its effect
    excesses.push_back({-1, ((values - low).abs() > 1e-9).cast<double>()});
    return;
  }
  values = (values - low) / range;
  const Values within = values.max(-0.25).min(1.25);
  excesses.push_back({size(), values - values.max(0).min(1)});
  add_group({values.max(0).min(1)});
  std::vector<Values> hinges = hinges_of(within, known);
  if (hinges.empty()) return;
  add_group(std::move(hinges));
  if (day == 0) return;
  Values recent = within;
  for (Index row = 1; row < recent.size(); ++row) {
    recent[row] = recent[row - 1] + (2 * (within[row] - recent[row - 1]) / day);
  }
  hinges = hinges_of(recent, known);
  hinges.push_back(recent);
  add_group(std::move(hinges));
}

bool Regressors::add_special_days(const SeriesData& data, Index first, Index count,
                                  const Values& residuals) {
  std::vector<Index> days;
  std::vector<double> means;
  double seen = 0;
  for (Index row = 0; row < residuals.size(); ++row) {
    if (std::isnan(residuals[row])) continue;
    if (const Index day = day_number(data.time(first + row)); days.empty() || day != days.back()) {
      days.push_back(day);
      means.push_back(0);
      seen = 0;
    }
    means.back() += (residuals[row] - means.back()) / ++seen;
  }
  if (days.size() < 80) return false;
  const Eigen::Map<const Values> daily(means.data(), size_of(means));
  const double sigma = std::max(1.48 * median_of(daily.abs()), 0.8 * daily.abs().mean()) + 1e-9;

  // A label's greatest residual is left out, so that one shock does not make a special day.
  Values sums = Values::Zero(label_count + 1);
  Values counts = sums;
  Values greatest = sums;
  for (Index k = 0; k < size_of(days); ++k) {
    for (const Index label : labels_of(days[k])) {
      sums[label] += daily[k];
      counts[label] += 1;
      if (std::abs(daily[k]) > std::abs(greatest[label])) greatest[label] = daily[k];
    }
  }
  const Values scores = (sums - greatest) / (sigma * (counts - 1).max(1).sqrt());
  std::vector<Index> special;
  for (Index label = 0; label < label_count; ++label) {
    if (std::abs(scores[label]) > 3.3 && scores[label] * greatest[label] > 0) {
      special.push_back(label);
    }
  }
  std::stable_sort(special.begin(), special.end(),
                   [&](Index a, Index b) { return std::abs(scores[a]) > std::abs(scores[b]); });
  special.resize(std::min<std::size_t>(special.size(), 24));

  std::vector<Index> column_of(label_count + 1, -1);
  for (const Index label : special) {
    column_of[label] = size();
    add_group({Values::Zero(count)});
  }
  for (Index row = 0; row < count && !special.empty(); ++row) {
    for (const Index label : labels_of(day_number(data.time(first + row)))) {
      if (column_of[label] >= 0) columns[column_of[label]][row] = 1;
    }
  }
  return !special.empty();
}

}}
