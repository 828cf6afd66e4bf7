#include "member.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index linear_terms = 1 + decltype(Shape::linear_terms)::SizeAtCompileTime;
constexpr Index summaries = 5;
constexpr Index varying_inputs = 2;

/// Inputs that stay the same through a window drive the reservoir this much less.
constexpr double constant_input_scale = 0.4;

Index input_count(Index statics) { return varying_inputs + summaries + statics; }

}  // namespace

Member::Member(const ForecasterOptions& options, Index statics, Index index,
               Reservoir::Weights layers)
    : feature_count_(feature_count(options, statics)), mirrors_(index % 2 == 1) {
  if (options.has_units()) reservoir_.emplace(options, input_count(statics), std::move(layers));
}

Reservoir::Weights Member::draw(const ForecasterOptions& options, Index statics, Random random) {
  if (!options.has_units()) return {};
  return Reservoir::draw(options, input_count(statics), random);
}

Index Member::feature_count(const ForecasterOptions& options, Index statics) {
  return linear_terms + summaries + statics +
         (options.has_units() ? Layout(options, input_count(statics)).features.count : 0);
}

Reservoir::Weights Member::layers() const {
  return reservoir_ ? reservoir_->weights() : Reservoir::Weights();
}

Matrix Member::table(const Cases& cases, const Matrix& statics) const {
  Matrix rows = large_matrix(cases.size(), columns().padded(), "the forecaster's features");
  const double work = reservoir_ ? Shape::steps * reservoir_->step_work() : 100;
  parallel_blocks(cases.size(), block_rows, work * cases.size(), [&](Index first, Index count) {
    rows.middleRows(first, count).setZero();
    fill(columns().features_of(rows).middleRows(first, count), cases, first, statics);
  });
  return rows;
}

void Member::fill(MatrixRef<double> features, const Cases& cases, Index first,
                  const Matrix& statics) const {
  const Index constants = summaries + statics.cols();
  Matrix drives(features.rows() * Shape::steps, input_count(statics.cols()));
  std::vector<Piece> pieces;
  for (Index row = 0; row < features.rows(); ++row) {
    const Shape& shape = cases.shapes[first + row];
    const double flip = sign(shape);
    double* next = &features(row, 0);
    *next++ = 1;
    for (const double term : shape.linear_terms) *next++ = flip * term;
    for (const double term : shape.trend) *next++ = flip * term;
    for (const double term : shape.sign_free_terms) *next++ = term;
    for (Index col = 0; col < statics.cols(); ++col) {
      *next++ = statics(cases.series[first + row], col);
    }
    auto drive = drives.middleRows(row * Shape::steps, Shape::steps);
    for (Index step = 0; step < Shape::steps; ++step) {
      drive(step, 0) = flip * shape.changes[step];
      drive(step, 1) = flip * shape.distances[step];
      std::copy_n(&features(row, linear_terms), constants, &drive(step, varying_inputs));
    }
    pieces.push_back({drive, row});
  }

  if (reservoir_) {
    // Together, any number of static covariates drive it as much as one.
    Scaler scaler = Scaler::identity(drives.cols());
    scaler.scale.tail(constants) /= constant_input_scale;
    scaler.scale.tail(statics.cols()) *= std::sqrt(statics.cols());
    Destination states{&features(0, linear_terms + constants), features.outerStride()};
    states.rows_kept = RowsKept::last;
    run(*reservoir_, scaler, pieces, states, {0, false});
  }
  // A mirrored series needs its target and its output negated. The readout is linear, so negating
  // its features does both.
  for (Index row = 0; row < features.rows(); ++row) {
    features.row(row) *= sign(cases.shapes[first + row]);
  }
}

Matrix Member::outputs(const Matrix& table, const Cases& cases) const {
  Matrix result(table.rows(), weights.cols());
  const auto multiply_block = [&](Index first, Index count) {
    const auto features = columns().features_of(table).middleRows(first, count);
    multiply<double>(result.middleRows(first, count), features, weights);
    for (Index row = 0; row < count; ++row) {
      if (!is_sparse(cases.kinds[first + row])) continue;
      result.middleRows(first + row, 1).setZero();
      if (sparse_weights.size() > 0) {
        multiply<double>(result.middleRows(first + row, 1), features.middleRows(row, 1),
                         sparse_weights);
      }
    }
  };
  parallel_blocks(table.rows(), block_rows, 1.0 * table.rows() * weights.size(), multiply_block);
  return result;
}

}}
