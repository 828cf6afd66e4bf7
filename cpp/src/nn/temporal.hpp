#pragma once

#include <optional>

#include "nn/tensor.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// Takes a layer's arguments to one row a time step, and their gradients back.
///
/// (batch, time, features) is already (batch * time, features) in memory. Only a static context,
/// (batch, context_size), takes work: a tape repeats it over time, and its gradient is summed.
class TimeFold {
 public:
  TimeFold() = default;

  /// Throws std::invalid_argument unless the shapes suit a layer of these sizes. `context` is null
  /// if there is none. `is_temporal` insists on three axes or on two; if empty, either will do.
  TimeFold(const Shape& x, const Shape* context, Index input_size, Index context_size,
           std::optional<bool> is_temporal);

  Index rows() const { return batch_ * steps_; }

  /// The shape of x, with `size` features.
  Shape shape_with(Index size) const;

  bool has_static_context() const { return static_context_; }

  /// How many consecutive rows share each row of the context.
  Index context_repeats() const { return static_context_ ? steps_ : 1; }

  template <class T>
  MatrixOf<T> repeat_over_time(const TensorView<T>& context) const;

  template <class T>
  MatrixOf<T> sum_over_time(const MatrixOf<T>& gradient) const;

 private:
  Index batch_ = 0;
  Index steps_ = 1;
  bool temporal_ = false;
  bool static_context_ = false;
};

}}}
