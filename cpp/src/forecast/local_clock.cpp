#include "local_clock.hpp"

#include <algorithm>
#include <cmath>

#include "dates.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double largest_clock_change = 3600;

/// Each row's place on the local clock, which is its own for the last value. Empty unless the
/// steps are `step` seconds long, but for clock changes of whole steps.
std::vector<Index> local_places(const SeriesData& data, Index rows, double step) {
  bool changes = false;
  for (Index row = 1; row < rows; ++row) {
    const double change = data.time(row) - data.time(row - 1) - step;
    if (change == 0) continue;
    if (std::abs(change) > largest_clock_change || std::fmod(change, step) != 0) return {};
    changes = true;
  }
  std::vector<Index> places(changes ? rows : 0);
  const Index last = data.values.rows() - 1;
  for (Index row = 0; row < size_of(places); ++row) {
    places[row] = last + std::llround((data.time(row) - data.time(last)) / step);
  }
  return places;
}

/// Whether the values repeat better after a local day than after a real one, where the two differ.
/// With no such pair of values there is no evidence, and people follow the clock.
bool follows_clock(const SeriesView& values, const Matrix& moved, const std::vector<Index>& places,
                   Index day) {
  double gain = 0;
  for (Index row = day; row < values.rows(); ++row) {
    if (places[row] - places[row - day] == day) continue;
    const double difference = std::abs(values(row, 0) - values(row - day, 0)) -
                              std::abs(moved(row, 0) - moved(row - day, 0));
    if (!std::isnan(difference)) gain += difference;
  }
  return gain >= 0;
}

/// The commonest of the first few steps.
double usual_step(const SeriesData& data) {
  std::vector<double> steps;
  for (Index row = 1; row < 4; ++row) steps.push_back(data.time(row) - data.time(row - 1));
  std::sort(steps.begin(), steps.end());
  return steps[1];
}

}  // namespace

LocalSeries::LocalSeries(const SeriesData& data, Index horizon, const Recipe& recipe)
    : data_(data), steps_ahead_(horizon) {
  const Index rows = data.values.rows();
  const Index cols = data.covariates.cols();
  const double step = data.dated() ? usual_step(data) : 0;
  if (step < 1 || step > largest_clock_change || std::fmod(seconds_a_day, step) != 0) return;
  const std::vector<Index> places = local_places(data, rows + horizon, step);
  if (places.empty()) return;

  past_.setConstant(rows, 1 + cols, gap);
  for (Index row = 0; row < rows; ++row) {
    if (places[row] < 0 || places[row] >= rows) continue;
    past_(places[row], 0) = data.values(row, 0);
    for (Index col = 0; col < cols; ++col) past_(places[row], 1 + col) = data.covariates(row, col);
  }
  const auto day = static_cast<Index>(seconds_a_day / step);
  if (observed_length(past_.col(0)) == 0 || !follows_clock(data.values, past_, places, day)) return;

  const Index latest = horizon - 1 + static_cast<Index>(largest_clock_change / step);
  for (Index ahead = 0; ahead < horizon; ++ahead) {
    const Index local = std::clamp<Index>(places[rows + ahead] - rows, 0, latest);
    steps_.push_back(recipe.revision == 1 ? ahead : local);
  }
  steps_ahead_ = 1 + *std::max_element(steps_.begin(), steps_.end());
  future_.setConstant(steps_ahead_, cols, gap);
  for (Index ahead = 0; ahead < std::min(horizon, data.future.rows()); ++ahead) {
    for (Index col = 0; col < cols; ++col) future_(steps_[ahead], col) = data.future(ahead, col);
  }
  times_.resize(rows + std::max(steps_ahead_, horizon));
  for (Index row = 0; row < times_.size(); ++row) {
    times_[row] = data.time(rows - 1) + (static_cast<double>(row - rows + 1) * step);
  }
  data_ = {past_.col(0), {}, {}, times_};
  if (cols > 0) data_.covariates = past_.rightCols(cols);
  if (data.future.rows() > 0) data_.future = future_;
}

}}
