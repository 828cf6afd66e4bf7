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
constexpr auto gram_purpose = "the readout's Gram matrix";

/// Rows to be multiplied: sqrt(weight) (table row - its constant * shift).
struct ShiftedRows {
  ConstMatrixRef<double> table;
  const std::vector<Samples::Entry>& entries;
  const Vector& shift;

  ECHOGATE_KERNEL void copy(Matrix& chunk, Index first, Index count, Index first_col,
                            Index cols) const {
    for (Index index = 0; index < count; ++index) {
      const Samples::Entry& entry = entries[first + index];
      const double scale = std::sqrt(entry.weight);
      const double* const row = table.data() + (entry.row * table.outerStride());
      const double constant = row[0];
      const double* const source = row + first_col;
      const double* const centre = shift.data() + first_col;
      double* const target = &chunk(index, 0);
      for (Index col = 0; col < cols; col += 8) {
        packet_at<8>(target + col) =
            scale * (packet_at<8>(source + col) - (constant * packet_at<8>(centre + col)));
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
      const Index height = diagonal ? std::min(col + width, tile.height) : tile.height;
      multiply_transposed<double>(sum.block(0, col, height, width),
                                  (diagonal ? right : left).topLeftCorner(count, height),
                                  right.block(0, col, count, width), update);
    }
  }
}

/// Adds rows' rows to the upper triangle of `gram`, or subtracts it. Entries just below the
/// diagonal change too. Where there are few blocks, the rows are split to make more tasks.
void update_gram(MatrixRef<double> gram, const ShiftedRows& rows, Update update) {
  const Index height = gram.rows();
  const Index width = gram.cols();
  const Index count = size_of(rows.entries);
  const Index span = std::min(width, std::max<Index>(height + gram_strip, 128));
  const Index side = round_up(divide_up(span, divide_up(span, 416)), gram_strip);
  const Index blocks = divide_up(height, side) * divide_up(width, side);
  Index parts = 1;
  while (parts * blocks < 16 && count >= parts * (parts == 1 ? 1024 : 8192)) parts *= 2;

  std::vector<Tile> tiles;
  for (Index gap = (width - 1) / side; gap >= 0; --gap) {  // the cheaper diagonal ones last
    for (Index top = 0, left = gap * side; top < height && left < width;
         top += side, left += side) {
      for (Index part = 0; part < parts; ++part) {
        tiles.push_back({top, left, std::min(side, height - top), std::min(side, width - left),
                         part * count / parts, (part + 1) * count / parts});
      }
    }
  }
  const auto block_of = [&](const Tile& tile) {
    return gram.block(tile.top, tile.left, tile.height, tile.width);
  };
  parallel_for(size_of(tiles), static_cast<double>(count * height * width) / 4, [&](Index index) {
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

std::vector<Samples::Entry> rows_between(Index top, Index bottom) {
  std::vector<Samples::Entry> entries(bottom - top);
  for (Index row = top; row < bottom; ++row) entries[row - top] = {row, 1, 0, 0};
  return entries;
}

/// Adds to `gram` the outer products of some rows of a triangle that are zero left of `first_col`,
/// or subtracts them.
void update_corner(Matrix& gram, const Matrix& triangle, Index top, Index bottom, Index first_col,
                   Update update) {
  const Index width = gram.cols() - first_col;
  update_gram(gram.bottomRightCorner(gram.rows() - first_col, width),
              {triangle.rightCols(width), rows_between(top, bottom), Vector::Zero(width)}, update);
}

/// About the norm of the rounding errors of a Gram matrix with this diagonal.
double rounding_of(const Vector& diagonal, Columns columns) {
  return std::numeric_limits<double>::epsilon() * diagonal.segment(1, columns.features).norm();
}

constexpr double safe_distance = 1e4;  // of a penalty from the rounding errors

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
    if (bottom < rows) update_corner(gram, gram, top, bottom, bottom, Update::subtract);
  }
  for (Index row = 0; row < gram.rows(); ++row)
    gram.row(row).head(row < rows ? row : size).setZero();
}

bool NormalEquations::would_resolve(double penalty, const Samples& samples, Index rows) {
  const Vector diagonal = sample_moments(samples).second * static_cast<double>(rows);
  return penalty >= safe_distance * rounding_of(diagonal, samples.columns);
}

bool NormalEquations::would_resolve(double penalty,
                                    const std::vector<const LeastSquares*>& summaries) {
  const Columns columns = summaries.front()->columns();
  Vector diagonal = Vector::Zero(columns.unknowns());
  for (const LeastSquares* summary : summaries) {
    if (summary->is_loose()) return false;
    for (Index row = 1; row < columns.unknowns(); ++row) {
      const Index count = columns.unknowns() - row;
      diagonal.tail(count) += summary->factor().row(row).segment(row, count).cwiseAbs2();
    }
  }
  return penalty >= safe_distance * rounding_of(diagonal, columns);
}

NormalEquations::NormalEquations(const Samples& samples)
    : columns_(samples.columns),
      shift_(sample_moments(samples).first),
      gram_(large_zeros(LeastSquares::height(columns_), columns_.padded(), gram_purpose)),
      target_squares_(Vector::Zero(columns_.targets)) {}

NormalEquations::NormalEquations(const std::vector<const LeastSquares*>& summaries)
    : columns_(summaries.front()->columns()),
      shift_(Vector::Zero(columns_.padded())),
      gram_(large_zeros(LeastSquares::height(columns_), columns_.padded(), gram_purpose)),
      target_squares_(Vector::Zero(columns_.targets)) {
  double weight = 0;
  for (const LeastSquares* summary : summaries) {
    const Matrix& rows = summary->factor();
    for (Index row = 0; row < (summary->is_loose() ? rows.rows() : 1); ++row) {
      shift_ += rows(row, 0) * rows.row(row);
      weight += rows(row, 0) * rows(row, 0);
    }
  }
  if (weight > 0) shift_ /= weight;
  shift_[0] = 0;

  for (const LeastSquares* summary : summaries) {
    const Matrix& rows = summary->factor();
    const Index count = summary->is_loose() ? rows.rows() : columns_.unknowns() + 1;
    const Index full_rows = summary->is_loose() ? count : std::min(chunk_rows, count);
    update_gram(gram_, {rows, rows_between(0, full_rows), shift_}, Update::add);
    for (Index top = full_rows; top < count; top += chunk_rows)
      update_corner(gram_, rows, top, std::min(top + chunk_rows, count), top, Update::add);
    add_target_squares(rows, rows_between(0, count));
    penalty_ += summary->penalty();
  }
}

void NormalEquations::add(const Matrix& table, const std::vector<Samples::Entry>& entries) {
  update_gram(gram_, {table, entries, shift_}, Update::add);
  add_target_squares(table, entries);
}

void NormalEquations::merge(const NormalEquations& other) {
  parallel_blocks(gram_.rows(), chunk_rows, static_cast<double>(gram_.size()),
                  [&](Index top, Index rows) {
                    const Index cols = gram_.cols() - top;
                    gram_.block(top, top, rows, cols) += other.gram_.block(top, top, rows, cols);
                  });
  target_squares_ += other.target_squares_;
  penalty_ += other.penalty_;
}

void NormalEquations::add_penalty(double penalty) {
  gram_.diagonal().segment(1, columns_.features).array() += penalty;
  penalty_ += penalty;
}

void NormalEquations::add_target_squares(const Matrix& table,
                                         const std::vector<Samples::Entry>& entries) {
  const auto work = static_cast<double>(size_of(entries) * columns_.targets);
  parallel_blocks(columns_.targets, 512, work, [&](Index first, Index count) {
    const double* const centre = &shift_[columns_.unknowns() + first];
    double* const squares = &target_squares_[first];
    for (const Samples::Entry& entry : entries) {
      const double constant = table(entry.row, 0);
      const double weight = entry.weight;
      const double* const targets = &table(entry.row, columns_.unknowns() + first);
      for (Index k = 0; k < count; ++k) {
        const double centred = targets[k] - (constant * centre[k]);
        squares[k] += weight * centred * centred;
      }
    }
  });
}

double NormalEquations::least_penalty() const {
  return safe_distance * rounding_of(gram_.diagonal(), columns_);
}

Matrix NormalEquations::copy_of_gram() const {
  Matrix copy = large_matrix(gram_.rows(), gram_.cols(), gram_purpose);
  parallel_blocks(copy.rows(), chunk_rows, static_cast<double>(copy.size()),
                  [&](Index top, Index rows) {
                    copy.block(top, 0, rows, top).setZero();
                    copy.block(top, top, rows, copy.cols() - top) =
                        gram_.block(top, top, rows, copy.cols() - top);
                  });
  return copy;
}

std::optional<LeastSquares> NormalEquations::factored(double penalty) const& {
  return factor(copy_of_gram(), Vector::Constant(columns_.features, penalty), penalty);
}

std::optional<LeastSquares> NormalEquations::factored(double penalty) && {
  return factor(std::move(gram_), Vector::Constant(columns_.features, penalty), penalty);
}

std::optional<LeastSquares> NormalEquations::factored(const Vector& penalties) const {
  return factor(copy_of_gram(), penalties, 0);
}

std::optional<LeastSquares> NormalEquations::summary() const {
  const double jitter = 32 * rounding_of(gram_.diagonal(), columns_);
  return factor(copy_of_gram(), Vector::Constant(columns_.features, jitter), 0);
}

std::optional<LeastSquares> NormalEquations::factor(Matrix gram, const Vector& penalties,
                                                    double counted) const {
  const Index unknowns = columns_.unknowns();
  const bool has_intercept = gram(0, 0) > 0;
  if (!has_intercept) gram(0, 0) = 1;
  gram.diagonal().segment(1, columns_.features) += penalties;
  cholesky(gram, unknowns);
  if (!gram.diagonal().allFinite()) return {};

  auto residuals = flat(gram.row(unknowns).segment(unknowns, columns_.targets));
  residuals = target_squares_;
  for (Index row = 0; row < unknowns; ++row)
    residuals -= flat(gram.row(row).segment(unknowns, columns_.targets)).square();
  residuals = residuals.max(0).sqrt();
  // The shift took a multiple of the constant from each column; only the first row saw that.
  const double constant = gram(0, 0);
  if (has_intercept) gram.row(0) += constant * shift_.transpose();
  gram(0, 0) = has_intercept ? constant : 0;
  return LeastSquares(columns_, std::move(gram), penalty_ + counted);
}

}}
