#include "window.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// A value is a recording error if it lies beyond the ordinary values by this many times their
/// range. Peaks that repeat, or that a covariate may explain, are allowed the greater distance.
constexpr double lone_distance = 50;
constexpr double peak_distance = 1000;

/// Sets the window's `lowest` and `highest`. The ordinary values are all but the 2% at each end. If
/// those are all equal, the series consists of pulses, and gets no limits.
void find_limits(Window& window, bool may_be_explained) {
  std::vector<double> seen;
  seen.reserve(window.values.size());
  for (const double value : window.values) {
    if (!std::isnan(value)) seen.push_back(value);
  }
  if (seen.size() < 12) return;
  const auto low = seen.begin() + 1 + (size_of(seen) / 50);
  const auto high = seen.end() - 2 - (size_of(seen) / 50);
  std::partial_sort(seen.begin(), low + 1, seen.end());
  std::partial_sort(seen.rbegin(), std::make_reverse_iterator(high),
                    std::make_reverse_iterator(low + 1), std::greater());
  if (*low == *high) return;
  const auto limit = [&](double ordinary, double second_extreme, double outward) {
    const bool repeats = (second_extreme - ordinary) / outward > lone_distance / 2;
    return ordinary + ((repeats || may_be_explained ? peak_distance : lone_distance) * outward);
  };
  window.lowest = limit(*low, seen[1], *low - *high);
  window.highest = limit(*high, seen.rbegin()[1], *high - *low);
}

}  // namespace

double usual_size(const Values& sizes) {
  double usual = sizes.mean();
  for (int round = 0; round < 2; ++round) usual = sizes.min(4 * usual).mean();
  return usual;
}

double median_of(Values values) {
  std::nth_element(values.begin(), values.begin() + (values.size() / 2), values.end());
  return values[values.size() / 2];
}

Values filled(Values values) {
  Index previous = -1;
  for (Index step = 0; step < values.size(); ++step) {
    if (std::isnan(values[step])) continue;
    for (Index between = previous + 1; between < step; ++between) {
      const double from = values[previous < 0 ? step : previous];
      const double share = static_cast<double>(between - previous) / (step - previous);
      values[between] = from + (share * (values[step] - from));
    }
    previous = step;
  }
  values.tail(values.size() - previous - 1).setConstant(previous < 0 ? 0 : values[previous]);
  return values;
}

Window::Window(const SeriesView& series, Index col, Index first, Index count, bool may_be_explained)
    : values(count) {
  for (Index step = 0; step < count; ++step) values[step] = series(first + step, col);
  find_limits(*this, may_be_explained);
  double largest = 0;
  for (double& value : values) {
    if (value < lowest || value > highest) value = gap;
    if (std::abs(value) > largest) largest = std::abs(value);
  }
  if (largest > 0) unit = std::ldexp(1.0, std::ilogb(largest));  // a power of two divides exactly
  values /= unit;
}

}}
