#include "normal_equations.hpp"

#include <limits>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "core/simd.hpp"
#include "householder.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index chunk_rows = 128;
constexpr Index gram_strip = 32;

/// Rows to be multiplied: sqrt(weight) (table row - shift).
struct ShiftedRows {
  ConstMatrixRef<double> table;
  const std::vector<Samples::Entry>& entries;
  const Vector& shift;

  ECHOGATE_KERNEL void copy(Matrix& chunk, Index first, Index count, Index first_col,
                            Index cols) const {
    for (Index index = 0; index < count; ++index) {
      const Samples::Entry& entry = entries[first + index];
      const double scale = std::sqrt(entry.weight);
      const double* const source = table.data() + (entry.row * table.outerStride()) + first_col;
      const double* const centre = shift.data() + first_col;
      double* const target = &chunk(index, 0);
      for (Index col = 0; col < cols; col += 8) {
        packet_at<8>(target + col) =
            scale * (packet_at<8>(source + col) - packet_at<8>(centre + col));
      }
    }
  }
};

/// A block of the Gram matrix on or above the diagonal, over a range of the rows.
struct Tile {
  Index top, left, height, width;
  Index first, last;
  Matrix own_sum = {};  ///< Where it sums if an earlier tile has the same block.
};

void accumulate(MatrixRef<double> sum, const Tile& tile, const ShiftedRows& rows, Update update) {
  const bool diagonal = tile.top == tile.left;
  Matrix right(chunk_rows, spread_stride(tile.width));
  Matrix left(diagonal ? 0 : chunk_rows, spread_stride(tile.height));
  for (Index first = tile.first; first < tile.last; first += chunk_rows) {
    check_interrupt();
    const Index count = std::min(chunk_rows, tile.last - first);
    rows.copy(right, first, count, tile.left, tile.width);
    if (!diagonal) rows.copy(left, first, count, tile.top, tile.height);
    for (Index col = 0; col < tile.width; col += gram_strip) {
      const Index width = std::min(gram_strip, tile.width - col);
      const Index height = diagonal ? col + width : tile.height;
      multiply_transposed<double>(sum.block(0, col, height, width),
                                  (diagonal ? right : left).topLeftCorner(count, height),
                                  right.block(0, col, count, width), update);
    }
  }
}

/// Adds rows' rows to the upper triangle of `gram`, or subtracts it. Entries just below the
/// diagonal change too. Where there are few blocks, the rows are split to make more tasks.
void update_gram(MatrixRef<double> gram, const ShiftedRows& rows, Update update) {
  const Index size = gram.cols();
  const Index count = size_of(rows.entries);
  const Index side = round_up(divide_up(size, divide_up(size, 416)), gram_strip);
  const Index blocks = divide_up(size, side);
  Index parts = 1;
  while (parts * blocks * blocks < 16 && count >= parts * (parts == 1 ? 1024 : 8192)) parts *= 2;

  std::vector<Tile> tiles;
  for (Index gap = blocks - 1; gap >= 0; --gap) {  // the cheaper diagonal ones last
    for (Index top = 0, left = gap * side; left < size; top += side, left += side) {
      for (Index part = 0; part < parts; ++part) {
        tiles.push_back({top, left, std::min(side, size - top), std::min(side, size - left),
                         part * count / parts, (part + 1) * count / parts});
      }
    }
  }
  const auto block_of = [&](const Tile& tile) {
    return gram.block(tile.top, tile.left, tile.height, tile.width);
  };
  parallel_for(size_of(tiles), static_cast<double>(count * size * size) / 4, [&](Index index) {
    Tile& tile = tiles[index];
    if (index % parts == 0) return accumulate(block_of(tile), tile, rows, update);
    tile.own_sum.setZero(tile.height, tile.width);
    accumulate(tile.own_sum, tile, rows, update);
  });
  for (const Tile& tile : tiles) {
    if (tile.own_sum.size() > 0) block_of(tile) += tile.own_sum;
  }
}

/// Finishes rows [top, bottom) of the Cholesky factor within some columns. The call that covers
/// their diagonal block comes first, and takes the pivots.
void factor_rows(Matrix& gram, Index top, Index bottom, Index left, Index right) {
  constexpr Index step = 8;
  for (Index first = top; first < bottom; first += step) {
    const Index last = std::min(first + step, bottom);
    const Index col = std::max(left, first);
    multiply_transposed<double>(gram.block(first, col, last - first, right - col),
                                gram.block(top, first, first - top, last - first),
                                gram.block(top, col, first - top, right - col), Update::subtract);
    for (Index row = first; row < last; ++row) {
      auto values = gram.block(row, col, 1, right - col);
      multiply_transposed<double>(values, gram.block(first, row, row - first, 1),
                                  gram.block(first, col, row - first, right - col),
                                  Update::subtract);
      values *= 1 / (left == top ? std::sqrt(gram(row, row)) : gram(row, row));
    }
  }
}

/// Whether rounding errors of a Gram matrix with this diagonal are far below the penalty.
bool drowns_rounding(double penalty, const Vector& diagonal, Columns columns) {
  return penalty >= 1e4 * std::numeric_limits<double>::epsilon() *
                        diagonal.segment(1, columns.features).norm();
}

/// Estimates from a few rows the mean to centre by and the Gram matrix's diagonal per row.
std::pair<Vector, Vector> sample_moments(const Samples& samples) {
  const Index count = std::min<Index>(size_of(samples.entries), 64);
  const auto entry = [&](Index k) { return samples.entries[k * size_of(samples.entries) / count]; };
  const auto row = [&](Index k) { return flat(samples.table.row(entry(k).row)); };
  ArrayOf<double> mean = ArrayOf<double>::Zero(samples.table.cols());
  ArrayOf<double> squares = mean;
  for (Index k = 0; k < count; ++k) mean += row(k) / static_cast<double>(count);
  if (mean[0] == 0) mean.setZero();  // without an intercept nothing may be centred
  mean[0] = 0;
  for (Index k = 0; k < count; ++k) squares += entry(k).weight * (row(k) - mean).square();
  return {mean, squares / static_cast<double>(count)};
}

}  // namespace

void add_to_gram(Matrix& gram, const Matrix& table, const std::vector<Samples::Entry>& entries) {
  update_gram(gram, {table, entries, Vector::Zero(table.cols())}, Update::add);
}

void cholesky(Matrix& gram, Index rows) {
  const Index size = gram.cols();
  const Vector no_shift = Vector::Zero(size);
  for (Index top = 0; top < rows; top += chunk_rows) {
    const Index bottom = std::min(top + chunk_rows, rows);
    const Index next = std::min(top + chunk_rows, size);
    const Index rest = size - next;
    factor_rows(gram, top, bottom, top, next);
    parallel_for(divide_up(rest, chunk_rows), static_cast<double>(rest * chunk_rows * chunk_rows),
                 [&](Index task) {
                   const Index left = next + (task * chunk_rows);
                   factor_rows(gram, top, bottom, left, std::min(left + chunk_rows, size));
                 });
    if (bottom == rows) break;
    std::vector<Samples::Entry> finished;
    for (Index row = top; row < bottom; ++row) finished.push_back({row, 1, 0, 0});
    update_gram(gram.bottomRightCorner(rest, rest), {gram.rightCols(rest), finished, no_shift},
                Update::subtract);
  }
  for (Index row = 0; row < size; ++row) gram.row(row).head(row < rows ? row : size).setZero();
}

std::optional<LeastSquares> summarize_by_normal_equations(const TrainingSet& data, double penalty) {
  const Columns columns = data.columns;
  Matrix gram;
  Vector shift;
  data.for_each([&](const Samples& samples) {
    if (gram.size() == 0) {
      Vector diagonal;
      std::tie(shift, diagonal) = sample_moments(samples);
      if (!drowns_rounding(penalty, diagonal * static_cast<double>(data.rows), columns))
        return false;
      gram = large_zeros(columns.padded(), columns.padded(), "the readout's Gram matrix");
    }
    update_gram(gram, {samples.table, samples.entries, shift}, Update::add);
    return true;
  });
  if (gram.size() == 0 || !drowns_rounding(penalty, gram.diagonal(), columns)) return {};

  const bool has_intercept = gram(0, 0) > 0;
  if (!has_intercept) gram(0, 0) = 1;
  gram.diagonal().segment(1, columns.features).array() += penalty;
  cholesky(gram, columns.unknowns());
  if (!gram.diagonal().allFinite()) return {};
  // The shift took a multiple of the constant from each column; only the first row saw that.
  const double constant = gram(0, 0);
  gram.row(0) += constant * shift.transpose();
  if (!has_intercept) gram(0, 0) = 0;
  return LeastSquares(columns, std::move(gram), penalty);
}

}}
