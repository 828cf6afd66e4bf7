#include "echogate/core/scaler.hpp"

#include <cmath>
#include <limits>

#include "echogate/core/errors.hpp"
#include "echogate/core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Calls `visit(value, col)` on every value that is not NaN.
template <class Visit>
void for_each_value(const Batch& batch, const Visit& visit) {
  for (const SeriesView& series : batch) {
    for (Index row = 0; row < series.rows(); ++row) {
      if (row % 4096 == 4095) check_interrupt();
      for (Index col = 0; col < series.cols(); ++col) {
        const double value = series(row, col);
        if (!std::isnan(value)) visit(value, col);
      }
    }
  }
}

}  // namespace

Scaler Scaler::identity(Index cols) { return {Vector::Zero(cols), Vector::Ones(cols)}; }

Scaler Scaler::standardizing(const Batch& batch) {
  struct Column {
    double count = 0, low = HUGE_VAL, high = -HUGE_VAL, sum = 0, squares = 0;
    double middle() const { return (low / 2) + (high / 2); }
    double reach() const { return (high / 2) - (low / 2); }
  };
  std::vector<Column> columns(batch.front().cols());
  for_each_value(batch, [&](double value, Index col) {
    Column& column = columns[col];
    column.count += 1;
    column.low = std::min(column.low, value);
    column.high = std::max(column.high, value);
  });
  // Moments of values brought into [-1, 1] neither overflow nor cancel badly.
  for_each_value(batch, [&](double value, Index col) {
    Column& column = columns[col];
    const double z = (value - column.middle()) / column.reach();
    column.sum += z;
    column.squares += z * z;
  });

  Scaler scaler = identity(size_of(columns));
  for (Index col = 0; col < scaler.cols(); ++col) {
    const Column& column = columns[col];
    if (column.count == 0) continue;
    const double size = std::abs(column.middle());
    scaler.offset[col] = column.middle();
    if (column.reach() <= 8 * std::numeric_limits<double>::epsilon() * size) {
      if (size > 0) scaler.scale[col] = size;
      continue;
    }
    const double mean = column.sum / column.count;
    scaler.offset[col] += mean * column.reach();
    scaler.scale[col] = column.reach() * std::sqrt((column.squares / column.count) - (mean * mean));
  }
  return scaler;
}

void Scaler::check(Index cols) const {
  require(offset.size() == cols && scale.size() == cols && offset.allFinite() &&
              scale.allFinite() && (scale.array() > 0).all(),
          "the scaling does not fit ", cols, " columns");
}

}}
