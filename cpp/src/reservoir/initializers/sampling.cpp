#include "reservoir/initializers/sampling.hpp"

#include <algorithm>
#include <climits>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"
#include "reservoir/spectral_radius.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// `count` different columns in ascending order, by Floyd's sampling. `taken` is all false
/// before and after.
void choose_columns(int* columns, Index count, std::vector<char>& taken, Random& random) {
  const Index cols = size_of(taken);
  for (Index k = 0; k < count; ++k) {
    const Index last = cols - count + k;
    const Index candidate = random.below(last + 1);
    columns[k] = static_cast<int>(taken[candidate] != 0 ? last : candidate);
    taken[columns[k]] = 1;
  }
  if (count * 32 < cols) {
    std::sort(columns, columns + count);
  } else {
    for (int col = 0, found = 0; found < count; found += taken[col++]) columns[found] = col;
  }
  for (Index k = 0; k < count; ++k) taken[columns[k]] = 0;
}

}  // namespace

double draw_value(Distribution distribution, Random& random) {
  if (distribution == Distribution::normal) return random.normal();
  return distribution == Distribution::uniform ? random.symmetric() : random.sign();
}

void require_room_for_links(double count) {
  require_memory(48 * count, "drawing the weights");  // up to four copies of 12 bytes a link
  require<MemoryError>(count < INT_MAX, "the weights need ", 12 * count, " bytes for ", count,
                       " links, and a matrix holds at most ", INT_MAX);
}

Links::Links(Index rows, Index cols, double expected) : rows_(rows), cols_(cols) {
  require_room_for_links(expected);
  links_.reserve(static_cast<std::size_t>(expected));
}

void Links::add(Index row, Index col, double weight) {
  if (links_.size() % 65536 == 65535) check_interrupt();
  if (weight != 0) links_.emplace_back(row, col, weight);
}

SparseMatrix Links::finish() const {
  SparseMatrix matrix(rows_, cols_);
  matrix.setFromTriplets(links_.begin(), links_.end());
  return matrix;
}

SparseMatrix random_links(Index rows, Index cols, double density, Distribution distribution,
                          Random& random) {
  require(density > 0 && density <= 1, "density must be in (0, 1], got ", density);
  const double wanted = density * static_cast<double>(rows) * static_cast<double>(cols);
  require_room_for_links(wanted);
  const Index total = std::max<Index>(std::llround(wanted), 1);
  std::vector<Index> lengths(rows, total / rows);
  std::fill_n(lengths.begin(), total % rows, (total / rows) + 1);
  random.shuffle(lengths);

  SparseMatrix matrix(rows, cols);
  matrix.resizeNonZeros(total);
  int* const starts = matrix.outerIndexPtr();
  std::vector<char> taken(cols, 0);
  for (Index row = 0; row < rows; ++row) {
    if (row % 64 == 63) check_interrupt();
    starts[row + 1] = starts[row] + static_cast<int>(lengths[row]);
    choose_columns(matrix.innerIndexPtr() + starts[row], lengths[row], taken, random);
    std::generate_n(matrix.valuePtr() + starts[row], lengths[row],
                    [&] { return draw_value(distribution, random); });
  }
  return matrix;
}

SparseMatrix with_radius(SparseMatrix weights, double radius) {
  require_not_negative("radius", radius);
  if (radius == 0) return {weights.rows(), weights.cols()};
  const double largest = weights.nonZeros() > 0 ? weights.coeffs().abs().maxCoeff() : 1;
  double current = spectral_radius(weights);
  for (Index unit = 0; current < largest / 10; unit = (unit + 1) % weights.rows()) {
    weights.coeffRef(unit, unit) += largest;
    weights.makeCompressed();
    current = spectral_radius(weights);
  }
  weights.coeffs() *= radius / current;
  return weights;
}

void scale_columns(SparseMatrix& weights, const Several<double>& gains) {
  gains.check_count("scaling", weights.cols(), "inputs");
  for (Index entry = 0; entry < weights.nonZeros(); ++entry)
    weights.valuePtr()[entry] *= gains.pick(weights.innerIndexPtr()[entry]);
}

void require_square(const char* initializer, Index rows, Index cols) {
  require(rows == cols, initializer, " makes square reservoirs, but this matrix is ", rows, " x ",
          cols, ": use scaled_rand or weighted_init");
}

}}
