#include "echogate/core/product.hpp"

#include <array>

#include "echogate/core/simd.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// AVX-512 has 32 vector registers, and the older sets 16.
constexpr int wide_tile = packet_size<double> == 8 ? 4 : 2;

/// c op= a b, from some corner on. Only `a` may have any layout: its entries are broadcast.
template <class T>
struct Product {
  T* c;
  const T* a;
  const T* b;
  Index c_stride, a_stride, a_step, b_stride;
  Index depth;
  Update update;

  Product from(Index row, Index col) const {
    Product moved = *this;
    moved.c += (row * c_stride) + col;
    moved.a += row * a_stride;
    moved.b += col;
    return moved;
  }
};

/// A tile of Rows x (Packets * Size) sums, held in registers through the whole depth.
template <int Rows, int Packets, int Size, class T>
ECHOGATE_KERNEL void multiply_tile(const Product<T>& product) {
  std::array<Packet<T, Size>, std::size_t{Rows} * Packets> sums;
  ECHOGATE_UNROLL
  for (auto& sum : sums) sum.setZero();
  const T* a = product.a;
  const T* b = product.b;
  for (Index k = 0; k < product.depth; ++k, a += product.a_step, b += product.b_stride) {
    ECHOGATE_UNROLL
    for (Index tile = 0; tile < Index{Rows} * Packets; ++tile) {
      sums[tile] +=
          a[tile / Packets * product.a_stride] * packet_at<Size>(b + (tile % Packets * Size));
    }
  }
  T* const c = product.c;
  const Index c_stride = product.c_stride;
  const bool assign = product.update == Update::assign;
  const T sign = product.update == Update::subtract ? -1 : 1;
  ECHOGATE_UNROLL
  for (Index tile = 0; tile < Index{Rows} * Packets; ++tile) {
    auto target = packet_at<Size>(c + (tile / Packets * c_stride) + (tile % Packets * Size));
    if (assign) {
      target = sums[tile];
    } else {
      target += sign * sums[tile];
    }
  }
}

/// Covers a strip of columns with tiles of `Rows` rows, and what is left with lower ones.
template <int Rows, int Packets, int Size, class T>
void multiply_strip(const Product<T>& product, Index rows) {
  Index row = 0;
  for (; row + Rows <= rows; row += Rows) multiply_tile<Rows, Packets, Size>(product.from(row, 0));
  if constexpr (Rows > 1) {
    multiply_strip<(Rows > 4 ? 4 : 1), Packets, Size>(product.from(row, 0), rows - row);
  }
}

/// Covers the columns with the widest strips that fit, halving down to a single column.
template <int Packets, int Size, class T>
void multiply_columns(const Product<T>& product, Index rows, Index cols) {
  constexpr Index width = Index{Packets} * Size;
  constexpr int height = Packets == wide_tile ? 6 : 8;
  Index col = 0;
  for (; col + width <= cols; col += width) {
    multiply_strip<height, Packets, Size>(product.from(0, col), rows);
  }
  if (col == cols) return;
  if constexpr (Packets > 1) {
    multiply_columns<Packets / 2, Size>(product.from(0, col), rows, cols - col);
  } else if constexpr (Size > 1) {
    constexpr int half = Size * sizeof(T) > 16 ? Size / 2 : 1;
    multiply_columns<1, half>(product.from(0, col), rows, cols - col);
  }
}

}  // namespace

template <class T>
void multiply(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
              Update update) {
  eigen_assert(c.rows() == a.rows() && a.cols() == b.rows() && b.cols() == c.cols());
  const Product<T> product{c.data(), a.data(),        b.data(), c.outerStride(), a.outerStride(),
                           1,        b.outerStride(), b.rows(), update};
  multiply_columns<wide_tile, packet_size<T>>(product, c.rows(), c.cols());
}

template <class T>
void multiply_transposed(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
                         Update update) {
  eigen_assert(c.rows() == a.cols() && a.rows() == b.rows() && b.cols() == c.cols());
  const Product<T> product{c.data(),        a.data(),        b.data(), c.outerStride(), 1,
                           a.outerStride(), b.outerStride(), b.rows(), update};
  multiply_columns<wide_tile, packet_size<T>>(product, c.rows(), c.cols());
}

template void multiply(MatrixRef<float>, const ConstMatrixRef<float>&, const ConstMatrixRef<float>&,
                       Update);
template void multiply(MatrixRef<double>, const ConstMatrixRef<double>&,
                       const ConstMatrixRef<double>&, Update);
template void multiply_transposed(MatrixRef<float>, const ConstMatrixRef<float>&,
                                  const ConstMatrixRef<float>&, Update);
template void multiply_transposed(MatrixRef<double>, const ConstMatrixRef<double>&,
                                  const ConstMatrixRef<double>&, Update);

}}
