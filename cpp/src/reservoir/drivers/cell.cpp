#include "reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Vector dense_column(const SparseMatrix& column) {
  return Vector::NullaryExpr(column.rows(), [&](Index row) { return column.coeff(row, 0); });
}

const SparseMatrix& Layer::at(const std::string& name, Index cols) const {
  const auto found = weights.find(name);
  require(found != weights.end() && found->second.rows() == units && found->second.cols() == cols &&
              found->second.coeffs().allFinite(),
          "the weights ", name, " must be a finite matrix of shape (", units, ", ", cols, ")");
  return found->second;
}

template <class T>
Preactivation<T>::Preactivation(const Layer& layer, const std::string& gate)
    : recurrent_(layer.at("W" + gate, layer.units)),
      input_(layer.at("W" + gate + "_in", layer.inputs)),
      feedback_(gate.empty() && layer.feedback > 0 ? layer.at("W_fb", layer.feedback)
                                                   : SparseMatrix()),
      bias_(dense_column(layer.at("b" + gate, 1))) {}

template <class T>
void Preactivation<T>::compute(Block<T> a, const Block<T>& x, const Step<T>& step) const {
  flat(a) = bias_.like(a);
  input_.add_product(a, step.input);
  feedback_.add_product(a, step.feedback);
  recurrent_.add_product(a, x);
}

template class Preactivation<float>;
template class Preactivation<double>;

Vector leaks_of(const Several<double>& leaky_coefficient, Index units) {
  leaky_coefficient.check_count("leaky_coefficient", units, "units");
  for (const double leak : leaky_coefficient) {
    require(leak > 0 && leak <= 1, "leaky_coefficient must be in (0, 1], got ", leak);
  }
  return Vector::NullaryExpr(units, [&](Index unit) { return leaky_coefficient.pick(unit); });
}

}}
