#include "nn/temporal.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

[[noreturn]] void refuse_input(const Shape& x, Index size, std::optional<bool> is_temporal) {
  const std::string flat = join("(rows, ", size, ")");
  const std::string temporal = join("(batch, time, ", size, ")");
  const std::string expected = !is_temporal   ? flat + " or " + temporal
                               : *is_temporal ? temporal
                                              : flat;
  const char* hint = "";
  if (x.size() >= 2 && x.back() != size && x[x.size() - 2] == size) {
    hint = "; features go on the last axis, so transpose it";
  } else if (x.size() == 3 && x.back() == size) {
    hint = "; a TemporalLayer applies a layer over time";
  }
  fail<std::invalid_argument>("x must have shape ", expected, ", got ", describe(x), hint);
}

}  // namespace

TimeFold::TimeFold(const Shape& x, const Shape* context, Index input_size, Index context_size,
                   std::optional<bool> is_temporal)
    : temporal_(is_temporal.value_or(x.size() == 3)) {
  if (x.size() != (temporal_ ? 3 : 2) || x.back() != input_size) {
    refuse_input(x, input_size, is_temporal);
  }
  batch_ = x[0];
  if (temporal_) steps_ = x[1];

  if (context_size == 0) {
    if (context == nullptr) return;
    fail<std::invalid_argument>("no context is expected, as the layer has no context_size, got ",
                                describe(*context));
  }
  const Shape per_step = shape_with(context_size);
  if (context != nullptr && *context == per_step) return;
  const Shape per_series{batch_, context_size};
  static_context_ = context != nullptr && *context == per_series;
  if (static_context_) return;
  fail<std::invalid_argument>("context must have shape ", describe(per_series),
                              temporal_ ? " or " + describe(per_step) : "", ", got ",
                              context != nullptr ? describe(*context) : "none");
}

Shape TimeFold::shape_with(Index size) const {
  return temporal_ ? Shape{batch_, steps_, size} : Shape{batch_, size};
}

template <class T>
MatrixOf<T> TimeFold::repeat_over_time(const TensorView<T>& context) const {
  const Index size = context.shape.back();
  MatrixOf<T> repeated = large_matrix<T>(rows(), size, "the context");
  parallel_blocks(rows(), 1024, 10.0 * rows() * size, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      std::copy_n(context.data + (row / steps_ * size), size, &repeated(row, 0));
    }
  });
  return repeated;
}

template <class T>
MatrixOf<T> TimeFold::sum_over_time(const MatrixOf<T>& gradient) const {
  MatrixOf<T> sums = MatrixOf<T>::Zero(batch_, gradient.cols());
  for (Index row = 0; row < rows(); ++row) sums.row(row / steps_) += gradient.row(row);
  return sums;
}

template MatrixOf<float> TimeFold::repeat_over_time(const TensorView<float>&) const;
template MatrixOf<double> TimeFold::repeat_over_time(const TensorView<double>&) const;
template MatrixOf<float> TimeFold::sum_over_time(const MatrixOf<float>&) const;
template MatrixOf<double> TimeFold::sum_over_time(const MatrixOf<double>&) const;

}}}
