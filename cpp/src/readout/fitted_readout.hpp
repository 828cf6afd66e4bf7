#pragma once

#include <memory>

#include "core/fields.hpp"
#include "echogate/readout/readouts.hpp"
#include "readout/guard.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The nonlinear last stage of a readout. Immutable.
class Head {
 public:
  /// Maps rows of the linear stage's results, each with its row of `context`, to rows of scaled
  /// targets. It owns its buffers, serves one thread, and does not allocate.
  using Evaluator =
      std::function<void(const ConstMatrixRef<double>& projected,
                         const ConstMatrixRef<double>& context, MatrixRef<double> outputs)>;

  virtual ~Head() = default;
  virtual Index inputs() const = 0;
  virtual Index outputs() const = 0;
  virtual Index context_size() const = 0;
  virtual Evaluator evaluator() const = 0;
  virtual Value to_value() const = 0;
};

/// The arguments, results and scratch of `FittedReadout::apply`, for a fixed number of cases.
struct ReadoutBuffers {
  std::vector<char> wanted;  ///< Cases that are not wanted cost the guard nothing.
  Matrix context;            ///< A row for each case.

  Matrix outputs;  ///< The scaled targets, a column for each case.
  Vector novelty;

  Matrix linear, probed, fallback, shares, head_inputs, head_outputs;
  Head::Evaluator head;
};

/// What a readout has learned: a linear stage, its guard, and a head. The first rows of the linear
/// stage are the scaled targets, and any others feed the head.
struct FittedReadout {
  LinearModel linear;
  std::shared_ptr<const Head> head = nullptr;

  /// What lets least squares go on learning: one summary, or one for each cross-validation half.
  std::vector<LeastSquares> summaries = {};
  std::optional<double> penalty = std::nullopt;

  std::optional<Guard> guard = std::nullopt;

  /// Rows whose squared error is what noise of unit variance on the fed-back values adds to that of
  /// one training row. They are kept apart from the summaries, which hold the data alone.
  std::optional<LeastSquares> sensitivity = std::nullopt;

  /// That of cross-validation, if it chose the penalty. It is not saved.
  std::optional<double> validation_error = std::nullopt;

  /// The Gram matrix of all the rows, if `summarize` has just made it. Solving takes it away.
  std::shared_ptr<NormalEquations> gram = nullptr;

  ReadoutBuffers buffers(Index cases) const;

  /// From features, a column for each case, to `buffers`' results. It does not allocate.
  void apply(const ConstMatrixRef<double>& features, ReadoutBuffers& buffers) const;

  bool trained() const { return linear.weights.size() > 0; }
  Index outputs() const { return head ? head->outputs() : linear.weights.rows(); }
  Index context_size() const { return head ? head->context_size() : 0; }
};

/// What a model must know of its readout before training it.
struct ReadoutTraits {
  const char* kind;
  bool fit_intercept;
  bool needs_order = false;  ///< Whether windows must bring the series one after another.
  bool incremental = true;   ///< Whether `train` adds to what it has learned, for `partial_fit`.
  bool takes_context = false;
};

}}
