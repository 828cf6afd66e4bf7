#include "reservoir/spectral_radius.hpp"

#include <Eigen/Eigenvalues>
#include <complex>

#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"
#include "echogate/core/random.hpp"
#include "reservoir/linear_map.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

using Complex = std::complex<double>;

/// The strongly connected components, by Tarjan's algorithm with a stack of its own.
std::vector<std::vector<int>> components_of(const SparseMatrix& graph) {
  const int size = static_cast<int>(graph.rows());
  const int* const starts = graph.outerIndexPtr();
  std::vector<int> next_link(starts, starts + size);
  std::vector<int> place(size, -1);  // in `open`
  std::vector<int> reach(size, 0);   // the earliest open place that a node leads to
  std::vector<int> open;
  std::vector<int> path;
  std::vector<std::vector<int>> components;
  const auto enter = [&](int node) {
    place[node] = reach[node] = static_cast<int>(open.size());
    open.push_back(node);
    path.push_back(node);
  };
  for (int root = 0; root < size; ++root) {
    if (place[root] < 0) enter(root);
    while (!path.empty()) {
      const int node = path.back();
      if (next_link[node] < starts[node + 1]) {
        const int target = graph.innerIndexPtr()[next_link[node]];
        if (place[target] < 0) {
          enter(target);
        } else {
          reach[node] = std::min(reach[node], reach[target]);
          ++next_link[node];
        }
        continue;
      }
      path.pop_back();
      if (reach[node] < place[node]) continue;
      auto& members = components.emplace_back(open.begin() + place[node], open.end());
      open.resize(place[node]);
      std::sort(members.begin(), members.end());
      for (const int member : members) reach[member] = size;
    }
  }
  return components;
}

SparseMatrix restricted_to(const SparseMatrix& weights, const std::vector<int>& members) {
  if (size_of(members) == weights.rows()) return weights;
  SparseMatrix part(size_of(members), size_of(members));
  for (Index row = 0; row < part.rows(); ++row) {
    part.startVec(row);
    for (SparseMatrix::InnerIterator link(weights, members[row]); link; ++link) {
      const auto found = std::lower_bound(members.begin(), members.end(), link.col());
      if (found == members.end() || *found != link.col()) continue;
      part.insertBack(row, found - members.begin()) = link.value();
    }
  }
  part.finalize();
  return part;
}

/// The eigenvalue of largest modulus of an upper Hessenberg matrix.
std::optional<Complex> dominant_eigenvalue(const Eigen::MatrixXd& hessenberg) {
  const double scale = hessenberg.cwiseAbs().maxCoeff();
  if (scale == 0) return 0;
  const Eigen::MatrixXd scaled = hessenberg / scale;
  Eigen::RealSchur<Eigen::MatrixXd> schur(scaled.rows());
  if (schur.computeFromHessenberg(scaled, scaled, false).info() != Eigen::Success) return {};
  const Eigen::MatrixXd& t = schur.matrixT();
  Complex dominant = 0;
  for (Index i = 0; i < t.rows(); ++i) {
    Complex value = t(i, i);
    if (i + 1 < t.rows() && t(i + 1, i) != 0) {  // a 2 x 2 block holds a conjugate pair
      const double half_gap = (t(i, i) - t(i + 1, i + 1)) / 2;
      value += std::sqrt(Complex((half_gap * half_gap) + (t(i + 1, i) * t(i, i + 1)))) - half_gap;
      ++i;
    }
    if (std::norm(value) > std::norm(dominant)) dominant = value;
  }
  return dominant * scale;
}

/// |last entry| of the unit eigenvector for `eigenvalue`, by substitution from the bottom row up.
double last_component(const Eigen::MatrixXd& hessenberg, Complex eigenvalue) {
  const Index size = hessenberg.rows();
  std::vector<Complex> vector(size, 1);
  double squares = 1;
  for (Index row = size - 1; row > 0; --row) {
    Complex sum = eigenvalue * vector[row];
    for (Index col = row; col < size; ++col) sum -= hessenberg(row, col) * vector[col];
    vector[row - 1] = sum / hessenberg(row, row - 1);
    squares += std::norm(vector[row - 1]);
  }
  return 1 / std::sqrt(squares);
}

/// Arnoldi on weights^power; nothing if it has not converged by the largest basis allowed.
std::optional<double> arnoldi_radius(const SparseMatrix& weights, int power) {
  constexpr double tolerance = 4e-7;  // of the power's residual; its root is that much closer
  const Index size = weights.rows();
  const Index limit = std::min<Index>(size, 256);
  const LinearMap<double> map(weights);
  Random random(0);
  std::vector<Vector> basis{Vector::NullaryExpr(size, [&] { return random.symmetric(); })};
  basis[0].normalize();
  Eigen::MatrixXd hessenberg;
  Vector product(size);
  // Every product is divided by the gain that it had on the first vector, so nothing overflows.
  std::vector<double> gains;
  double log_gain = 0;

  for (Index order = 1, next_check = 8; order <= limit; ++order) {
    Vector vector = basis.back();
    for (int step = 0; step < power; ++step) {
      if (weights.nonZeros() > 100000 || step == 0) check_interrupt();
      product.setZero();
      map.add_product({product.data(), size, 1}, {vector.data(), size, 1});
      if (order == 1) log_gain += std::log(gains.emplace_back(product.norm()));
      if (gains[step] == 0) return 0;
      vector = product * (1 / gains[step]);
    }
    const double length = vector.norm();
    hessenberg.conservativeResizeLike(Eigen::MatrixXd::Zero(order + 1, order));
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < order; ++k) {
        const double overlap = basis[k].dot(vector);
        hessenberg(k, order - 1) += overlap;
        vector -= overlap * basis[k];
      }
    }
    const double remainder = hessenberg(order, order - 1) = vector.norm();
    const bool exhausted = order == size || remainder <= 1e-12 * length;
    if (exhausted || order == next_check) {
      next_check += std::max<Index>(3, order / 8);
      const Eigen::MatrixXd square = hessenberg.topRows(order);
      const std::optional<Complex> ritz = dominant_eigenvalue(square);
      if (ritz &&
          (exhausted || remainder * last_component(square, *ritz) <= tolerance * std::abs(*ritz))) {
        return std::exp((std::log(std::abs(*ritz)) + log_gain) / power);
      }
      if (exhausted) break;
    }
    basis.emplace_back(vector / remainder);
  }
  return {};
}

double component_radius(const SparseMatrix& weights) {
  if (weights.nonZeros() == 0) return 0;
  if (weights.nonZeros() == weights.rows()) {  // one cycle: the geometric mean of its weights
    double logs = 0;
    for (const double weight : weights.coeffs()) logs += std::log(std::abs(weight));
    return std::exp(logs / static_cast<double>(weights.rows()));
  }
  // Where products are cheap, a higher power spares the more costly Arnoldi steps.
  for (int power = weights.nonZeros() > 20000 ? 16 : 40; power < 5000; power *= 5) {
    if (const std::optional<double> radius = arnoldi_radius(weights, power)) return *radius;
  }
  throw NumericalError("the spectral radius did not converge: try another random_state");
}

}  // namespace

double spectral_radius(const SparseMatrix& weights) {
  require(weights.rows() == weights.cols(), "a spectral radius needs a square matrix, got ",
          weights.rows(), " x ", weights.cols());
  if (!weights.isCompressed()) return spectral_radius(SparseMatrix(weights * 1.0));
  double radius = 0;
  for (const std::vector<int>& members : components_of(weights)) {
    radius = std::max(radius, component_radius(restricted_to(weights, members)));
  }
  return radius;
}

}}
