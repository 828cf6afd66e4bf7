#pragma once

#include <memory>

#include "core/fields.hpp"
#include "echogate/readout/readouts.hpp"
#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The nonlinear last stage of a readout. Immutable.
class Head {
 public:
  /// Maps rows of the linear stage's results to rows of scaled targets. `context` is their
  /// series' row, or null. It owns its buffers, serves one thread, and does not allocate.
  using Evaluator = std::function<void(const ConstMatrixRef<double>& projected,
                                       const double* context, MatrixRef<double> outputs)>;

  virtual ~Head() = default;
  virtual Index inputs() const = 0;
  virtual Index outputs() const = 0;
  virtual Index context_size() const = 0;
  virtual Evaluator evaluator() const = 0;
  virtual Value to_value() const = 0;
};

/// What a readout has learned. The linear stage runs in the reservoir's lanes; with no head, its
/// results are the scaled targets.
struct FittedReadout {
  LinearModel linear;
  std::shared_ptr<const Head> head = nullptr;

  /// What lets least squares go on learning: one summary, or one for each cross-validation half.
  std::vector<LeastSquares> summaries = {};
  std::optional<double> penalty = std::nullopt;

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
