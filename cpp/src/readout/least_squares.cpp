#include "readout/least_squares.hpp"

#include "core/fields.hpp"
#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "core/simd.hpp"
#include "householder.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

using Row = Eigen::Map<ArrayOf<double>>;

/// A summary as it is saved: its triangle row by row without the zeros, or else its loose rows.
struct Packed {
  Columns columns;
  double penalty = 0;
  Vector triangle;
  std::optional<Matrix> rows = std::nullopt;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("features", columns.features);
    visit("targets", columns.targets);
    visit("penalty", penalty);
    visit("triangle", triangle);
    visit("rows", rows);
  }
};

/// The entries on and above the diagonal in the first `rows` rows of a matrix.
Index trapezoid_size(Index rows, Index cols) { return (rows * cols) - (rows * (rows - 1) / 2); }

/// (kept, row) <- (keep kept + take row, cosine row - drop kept), in whole packets.
ECHOGATE_KERNEL void rotate(double* kept, double* row, Index count, double keep, double take,
                            double cosine, double drop) {
  constexpr int size = packet_size<double>;
  for (Index col = 0; col < count; col += size) {
    const Packet<double> old = packet_at<size>(kept + col);
    const Packet<double> added = packet_at<size>(row + col);
    packet_at<size>(kept + col) = (keep * old) + (take * added);
    packet_at<size>(row + col) = (cosine * added) - (drop * old);
  }
}

/// Eight rows of `weights` times one vector, which is read once for all of them.
ECHOGATE_KERNEL void dot_eight_rows(const double* weights, const double* vector, Index count,
                                    double* results) {
  constexpr int size = packet_size<double>;
  std::array<Packet<double>, 8> sums;
  ECHOGATE_UNROLL
  for (auto& sum : sums) sum.setZero();
  Index col = 0;
  for (; col + size <= count; col += size) {
    const Packet<double> values = packet_at<size>(vector + col);
    ECHOGATE_UNROLL
    for (Index row = 0; row < 8; ++row)
      sums[row] += packet_at<size>(weights + (row * count) + col) * values;
  }
  ECHOGATE_UNROLL
  for (Index row = 0; row < 8; ++row) {
    double sum = sums[row].sum();
    for (Index rest = col; rest < count; ++rest)
      sum += weights[(row * count) + rest] * vector[rest];
    results[row] = sum;
  }
}

}  // namespace

void LinearModel::apply(const ConstMatrixRef<double>& features, Matrix& results) const {
  if (features.cols() > 1 || features.outerStride() > 1) {
    multiply<double>(results, weights, features);
  } else {
    Index row = 0;
    for (; row + 8 <= weights.rows(); row += 8)
      dot_eight_rows(&weights(row, 0), features.data(), weights.cols(), &results(row, 0));
    for (; row < weights.rows(); ++row)
      results(row, 0) = (flat(weights.row(row)) * flat(features)).sum();
  }
  for (Index row = 0; row < results.rows(); ++row) flat(results.row(row)) += intercept[row];
}

bool LinearModel::has_shape(Columns columns) const {
  return weights.rows() == columns.targets && weights.cols() == columns.features &&
         intercept.size() == columns.targets && weights.allFinite() && intercept.allFinite();
}

LeastSquares::LeastSquares(Columns columns)
    : columns_(columns),
      factor_(
          large_zeros(height(columns), columns.padded(), "the readout's least-squares problem")) {}

LeastSquares::LeastSquares(Columns columns, Matrix factor, double penalty)
    : columns_(columns), factor_(std::move(factor)), penalty_(penalty) {}

LeastSquares LeastSquares::loose(Columns columns, Matrix rows) {
  if (rows.rows() == 0) rows.resize(0, columns.padded());
  LeastSquares summary(columns, std::move(rows), 0);
  summary.is_loose_ = true;
  return summary;
}

void LeastSquares::triangulate() {
  if (!is_loose_) return;
  LeastSquares triangle(columns_);
  triangle.merge(*this);
  *this = std::move(triangle);
}

void LeastSquares::absorb(Index count, const std::function<Index(Index, double*)>& fill) {
  if (count == 0) return;
  if (const Index held = factor_.rows(); is_loose_ && are_few(held + count, columns_)) {
    factor_.conservativeResize(held + count, Eigen::NoChange);
    for (Index row = 0; row < count; ++row) fill(row, &factor_(held + row, 0));
    return;
  }
  triangulate();
  const Index chunk_rows = divide_up(count, divide_up(count, 128));
  Matrix chunk(chunk_rows, spread_stride(columns_.padded()));
  for (Index first = 0; first < count; first += chunk_rows) {
    check_interrupt();
    const Index rows = std::min(chunk_rows, count - first);
    const Index first_col = fill(first, chunk.data());
    for (Index row = 1; row < rows; ++row) fill(first + row, &chunk(row, 0));
    absorb_rows(factor_, chunk.topLeftCorner(rows, columns_.padded()), first_col,
                columns_.unknowns());
  }
}

void LeastSquares::add(const Matrix& table, const std::vector<Samples::Entry>& entries) {
  absorb(size_of(entries), [&](Index index, double* row) {
    const Samples::Entry& entry = entries[index];
    Row(row, columns_.padded()) = std::sqrt(entry.weight) * flat(table.row(entry.row));
    return 0;
  });
}

void LeastSquares::add_one(Vector& row, double forgetting) {
  triangulate();
  const double decay = std::sqrt(forgetting);
  const Index unknowns = columns_.unknowns();
  for (Index col = 0; col < unknowns; ++col) {
    const double old = decay * factor_(col, col);
    const double length = std::sqrt((old * old) + (row[col] * row[col]));
    const bool empty = length < 1e-140;
    const double cosine = empty ? 1 : old / length;
    const double sine = empty ? 0 : row[col] / length;
    const Index first = col / 8 * 8;
    rotate(&factor_(col, first), &row[first], row.size() - first, cosine * decay, sine, cosine,
           sine * decay);
    row[col] = 0;
  }
  for (Index col = unknowns; col < columns_.used(); ++col) {
    double& residual = factor_(unknowns, col);
    residual = std::sqrt((forgetting * residual * residual) + (row[col] * row[col]));
  }
  penalty_ *= forgetting;
}

void LeastSquares::merge(const LeastSquares& other) {
  require(
      other.columns_.features == columns_.features && other.columns_.targets == columns_.targets,
      "cannot merge least-squares problems of different sizes");
  absorb(other.is_loose_ ? other.factor_.rows() : columns_.unknowns() + 1,
         [&](Index index, double* row) {
           Row(row, columns_.padded()) = flat(other.factor_.row(index));
           return other.is_loose_ ? 0 : index;
         });
  penalty_ += other.penalty_;
}

void LeastSquares::reweight(double factor) {
  factor_ *= std::sqrt(factor);
  penalty_ *= factor;
}

void LeastSquares::raise_penalty_to(double penalty) {
  if (penalty <= penalty_) return;
  add_penalties(Vector::Constant(columns_.features, penalty - penalty_));
  penalty_ = penalty;
}

void LeastSquares::add_penalties(const Vector& penalties) {
  absorb(columns_.features, [&](Index feature, double* row) {
    Row(row, columns_.padded()).setZero();
    row[1 + feature] = std::sqrt(penalties[feature]);
    return 1 + feature;
  });
}

void LeastSquares::solve(LinearModel& model) const {
  const Index unknowns = columns_.unknowns();
  // In blocks of rows, whose long sums start on a cache line and do not wait for one another.
  for (Index line = (unknowns - 1) / 8 * 8; line >= 0; line -= 8) {
    const Index begin = std::max<Index>(1, line);
    const Index end = std::min(line + 8, unknowns);
    const Index known = unknowns - end;
    for (Index target = 0; target < columns_.targets; ++target) {
      auto weights = model.weights.row(target);
      for (Index row = begin; row < end; ++row) {
        weights[row - 1] = factor_(row, unknowns + target) -
                           factor_.row(row).segment(end, known).dot(weights.tail(known));
      }
      for (Index row = end - 1; row >= begin; --row) {
        double rest = weights[row - 1];
        for (Index col = end - 1; col > row; --col) rest -= factor_(row, col) * weights[col - 1];
        weights[row - 1] = rest * (1 / factor_(row, row));
      }
    }
  }
  for (Index target = 0; target < columns_.targets; ++target) {
    model.intercept[target] = intercept(model.weights.row(target).transpose(), target);
  }
}

double LeastSquares::intercept(const Eigen::Ref<const Vector>& weights, Index target) const {
  if (factor_(0, 0) == 0) return 0;
  const double explained = factor_.row(0).segment(1, columns_.features).dot(weights);
  return (factor_(0, columns_.unknowns() + target) - explained) / factor_(0, 0);
}

Value LeastSquares::to_value() const {
  const Index cols = columns_.used();
  if (is_loose_) return echogate::to_value(Packed{columns_, 0, {}, factor_.leftCols(cols)});
  const Index rows = columns_.unknowns() + 1;
  Packed packed{columns_, penalty_, Vector(trapezoid_size(rows, cols))};
  double* next = packed.triangle.data();
  for (Index row = 0; row < rows; ++row) next = std::copy_n(&factor_(row, row), cols - row, next);
  return echogate::to_value(packed);
}

LeastSquares LeastSquares::from_value(const Value& value) {
  const auto packed = echogate::from_value<Packed>(value);
  const Columns columns = packed.columns;
  const auto is_count = [&](Index count) { return count > 0 && count < (1 << 24); };
  require(is_count(columns.features) && is_count(columns.targets), "impossible sizes");
  const Index cols = columns.used();
  if (const std::optional<Matrix>& rows = packed.rows) {
    if (rows->rows() == 0) return loose(columns);
    require(rows->cols() == cols && rows->allFinite(), "the rows do not fit their ", cols,
            " columns");
    Matrix table = columns.blank_table(rows->rows(), false, "the readout's rows");
    table.leftCols(cols) = *rows;
    return loose(columns, std::move(table));
  }
  // Release 0.1 saved the targets' own triangle too, whose columns' norms are the residuals.
  const Index unknowns = columns.unknowns();
  const Index rows = packed.triangle.size() == trapezoid_size(cols, cols) ? cols : unknowns + 1;
  require(packed.triangle.size() == trapezoid_size(rows, cols) && packed.triangle.allFinite() &&
              packed.penalty >= 0,
          "the triangle does not fit its ", cols, " columns");
  LeastSquares restored(columns);
  restored.penalty_ = packed.penalty;
  const double* next = packed.triangle.data();
  for (Index row = 0; row < rows; ++row) {
    for (Index col = row; col < cols; ++col, ++next) {
      double& entry = restored.factor_(std::min(row, unknowns), col);
      entry = row < unknowns ? *next : std::hypot(entry, *next);
    }
  }
  return restored;
}

}}
