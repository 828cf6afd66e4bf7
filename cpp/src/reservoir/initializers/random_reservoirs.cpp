#include "reservoir/initializers/sampling.hpp"

#include <algorithm>

#include "core/gram_schmidt.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

SparseMatrix RandSparse::draw(Index rows, Index cols, Random& random) const {
  require_square(kind, rows, cols);
  const double share = density.value_or(std::min(1.0, 10 / static_cast<double>(cols)));
  return with_radius(random_links(rows, cols, share, distribution, random),
                     given(radius, "radius"));
}

SparseMatrix Orthogonal::draw(Index rows, Index cols, Random& random) const {
  require_square(kind, rows, cols);
  require_not_negative("radius", given(radius, "radius"));
  SparseMatrix weights = random_links(rows, cols, 1, Distribution::normal, random);
  Eigen::Map<Matrix> entries(weights.valuePtr(), rows, cols);
  Matrix basis = entries;
  orthonormalize_columns(basis);
  entries = given(radius, "radius") * basis;
  return weights;
}

SparseMatrix SmallWorld::draw(Index rows, Index cols, Random& random) const {
  require_square(kind, rows, cols);
  require(neighbors >= 2 && neighbors % 2 == 0 && neighbors < rows,
          "neighbors must be even, at least 2 and less than the ", rows, " units, got ", neighbors);
  require(rewiring >= 0 && rewiring <= 1, "rewiring must be in [0, 1], got ", rewiring);
  Links links(rows, cols, static_cast<double>(rows) * static_cast<double>(neighbors));
  for (Index unit = 0; unit < rows; ++unit) {
    std::vector<Index> sources;
    for (Index gap = 1; gap <= neighbors / 2; ++gap) {
      sources.insert(sources.end(), {(unit + gap) % rows, (unit + rows - gap) % rows});
    }
    for (Index& source : sources) {
      if (random.uniform() < rewiring) {
        source = -1;
        Index other = unit;
        while (other == unit || std::count(sources.begin(), sources.end(), other) > 0) {
          other = random.below(rows);
        }
        source = other;
      }
      links.add(unit, source, draw_value(distribution, random));
    }
  }
  return with_radius(links.finish(), given(radius, "radius"));
}

SparseMatrix BlockDiagonal::draw(Index rows, Index cols, Random& random) const {
  require_square(kind, rows, cols);
  require(block_size >= 1, "block_size must be at least 1, got ", block_size);
  Links links(rows, cols,
              static_cast<double>(rows) * static_cast<double>(std::min(block_size, rows)));
  for (Index first = 0; first < rows; first += block_size) {
    const Index size = std::min(block_size, rows - first);
    const SparseMatrix block = RandSparse{radius, 1.0, distribution}.draw(size, size, random);
    for (Index row = 0; row < size; ++row) {
      for (SparseMatrix::InnerIterator link(block, row); link; ++link) {
        links.add(first + row, first + link.col(), link.value());
      }
    }
  }
  return links.finish();
}

}}
