#pragma once

#include <string>
#include <vector>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

template <class T>
inline constexpr const char* dtype_name = std::is_same_v<T, float> ? "float32" : "float64";

using Shape = std::vector<Index>;

/// The shape as NumPy prints it, such as "(64, 8)".
std::string describe(const Shape& shape);

/// A read-only view of a caller's contiguous, row-major array. By default, of no array at all.
template <class T>
struct TensorView {
  const T* data = nullptr;
  Shape shape;
  bool given = false;

  TensorView() = default;
  TensorView(const T* values, Shape sizes) : data(values), shape(std::move(sizes)), given(true) {}
  TensorView(const MatrixOf<T>& matrix)  // NOLINT(google-explicit-constructor)
      : TensorView(matrix.data(), {matrix.rows(), matrix.cols()}) {}
};

/// A row-major matrix in memory that something else owns.
template <class T>
auto matrix_at(T* data, Index rows, Index cols) {
  using Plain = MatrixOf<std::remove_const_t<T>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data, rows, cols);
}

}}}
