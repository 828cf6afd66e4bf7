#pragma once

#include <map>
#include <memory>

#include "reservoir/activation.hpp"
#include "reservoir/initializer.hpp"
#include "reservoir/linear_map.hpp"

// What a driver is built from. Beside its struct of options, a driver has these two overloads:
//
//   template <class T> std::unique_ptr<Cell<T>> make_cell(const Options&, const Layer&);
//   void draw_own_weights(const Options&, Layer&, Random&);  // if it has more than W, W_in and b

namespace echogate { inline namespace ECHOGATE_ABI {

/// One layer's sizes, and its weight matrices by name.
struct Layer {
  Index units = 0;
  Index inputs = 0;
  Index feedback = 0;
  std::map<std::string, SparseMatrix> weights;

  /// The matrix `name`. Throws std::invalid_argument unless it is `units` x `cols`.
  const SparseMatrix& at(const std::string& name, Index cols) const;
};

template <class Options>
void draw_own_weights(const Options& /*options*/, Layer& /*layer*/, Random& /*random*/) {}

/// What a cell works on in one step.
template <class T>
struct Step {
  Block<T> state;
  Block<T> input;
  Block<T> feedback;
  Block<T> workspace;

  static constexpr Index scratch_blocks = 3;

  /// One of a few blocks of the state's shape, for intermediate values.
  Block<T> scratch(Index index) const {
    return rows_of(workspace, index * state.rows(), state.rows());
  }
};

/// A driver's equation with its weights in place, for one lane or for all.
template <class T>
class Cell {
 public:
  virtual ~Cell() = default;

  /// Replaces the state by the next one. Several threads call it at once.
  virtual void advance(const Step<T>& step) const = 0;

  virtual bool calls_python() const = 0;
};

/// a = W x + W_in u + W_fb y + b. With a `gate` such as "r" it is Wr x + Wr_in u + br.
template <class T>
class Preactivation {
 public:
  explicit Preactivation(const Layer& layer, const std::string& gate = "");

  void compute(Block<T> a, const Block<T>& x, const Step<T>& step) const;

 private:
  LinearMap<T> recurrent_;
  LinearMap<T> input_;
  LinearMap<T> feedback_;
  PerUnit<T> bias_;
};

Vector dense_column(const SparseMatrix& column);

/// The leak of each unit. Throws std::invalid_argument unless all are in (0, 1].
Vector leaks_of(const Several<double>& leaky_coefficient, Index units);

}}
