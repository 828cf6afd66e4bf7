#pragma once

#include <string>
#include <vector>

#include "echogate/nn/layer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

template <class T>
inline constexpr const char* dtype_name = std::is_same_v<T, float> ? "float32" : "float64";

/// The shape as NumPy prints it, such as "(64, 8)".
std::string describe(const Shape& shape);

/// A row-major matrix in memory that something else owns.
template <class T>
auto matrix_at(T* data, Index rows, Index cols) {
  using Plain = MatrixOf<std::remove_const_t<T>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data, rows, cols);
}

}}}
