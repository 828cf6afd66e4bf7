#include "core/product.hpp"

#include <array>

#include "core/simd.hpp"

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
  const T* shift = nullptr;  ///< A row added to every row of the result, when assigning.
  /// Where the columns do not fill a tile's last packet, it steps back over this many others.
  Index overlap = 0;

  void move(Index rows, Index cols) {
    c += (rows * c_stride) + cols;
    if (shift != nullptr) shift += cols;
    if (depth == 0) return;  // a and b are null
    a += rows * a_stride;
    b += cols;
  }
};

template <class T>
constexpr int zero_count = (wide_tile + 1) * packet_size<T>;

/// Windows on this stand in for a missing shift, and keep columns that two packets share from
/// being added twice.
template <class T>
alignas(64) constexpr auto zeros_then_ones = [] {
  std::array<T, zero_count<T> + packet_size<T>> values{};
  for (std::size_t index = zero_count<T>; index < values.size(); ++index) values[index] = 1;
  return values;
}();

/// A tile of Rows x (Packets * Size) sums, held in registers through the whole depth.
template <int Rows, int Packets, int Size, class T>
ECHOGATE_KERNEL void multiply_tile(const Product<T>& product) {
  const Index overlap = product.overlap;
  const auto is_last = [](Index tile) { return tile % Packets == Packets - 1; };
  const auto col = [&](Index tile) {
    return (tile % Packets * Size) - (is_last(tile) ? overlap : 0);
  };
  constexpr Index tiles = Index{Rows} * Packets;
  std::array<Packet<T, Size>, tiles> sums;
  const T* const shift = product.shift != nullptr ? product.shift : &zeros_then_ones<T>[Size];
  ECHOGATE_UNROLL
  for (Index tile = 0; tile < tiles; ++tile) sums[tile] = packet_at<Size>(shift + col(tile));
  const T* a = product.a;
  const T* b = product.b;
  for (Index k = 0; k < product.depth; ++k, a += product.a_step, b += product.b_stride) {
    ECHOGATE_UNROLL
    for (Index tile = 0; tile < tiles; ++tile) {
      sums[tile] += a[tile / Packets * product.a_stride] * packet_at<Size>(b + col(tile));
    }
  }
  T* const c = product.c;
  const Index c_stride = product.c_stride;
  const bool assign = product.update == Update::assign;
  const Packet<T, Size> sign = Packet<T, Size>::Constant(product.update == Update::add ? 1 : -1);
  const Packet<T, Size> last_sign =
      sign * packet_at<Size>(&zeros_then_ones<T>[zero_count<T> - overlap]);
  ECHOGATE_UNROLL
  for (Index tile = 0; tile < tiles; ++tile) {
    auto target = packet_at<Size>(c + (tile / Packets * c_stride) + col(tile));
    if (assign) {
      target = sums[tile];
    } else {
      target += Packet<T, Size>(is_last(tile) ? last_sign : sign) * sums[tile];
    }
  }
}

/// Covers a strip of columns with tiles of `Rows` rows, and what is left with lower ones.
template <int Rows, int Packets, int Size, class T>
void multiply_strip(Product<T> product, Index rows) {
  // Single rows are slow, so the last eight go as 4 + 4, not as 6 + 1 + 1.
  for (; rows >= Rows && (Rows != 6 || rows != 8); rows -= Rows) {
    multiply_tile<Rows, Packets, Size>(product);
    product.move(Rows, 0);
  }
  // A single packet's sums wait for one another, so a readout's two or three rows go together.
  [[maybe_unused]] constexpr int next =
      Rows > 4 ? 4 : (Packets == 1 && Size == packet_size<T> ? Rows - 1 : 1);
  if constexpr (Rows > 1) multiply_strip<next, Packets, Size>(product, rows);
}

/// Covers the columns with strips of `Packets` packets, and what is left with a narrower one.
template <int Packets, int Size, class T>
void multiply_strips(Product<T> product, Index rows, Index cols) {
  constexpr Index width = Index{Packets} * Size;
  constexpr int height = Packets == wide_tile ? 6 : 8;
  for (; cols > width - Size; cols -= width) {
    product.overlap = std::max<Index>(0, width - cols);
    multiply_strip<height, Packets, Size>(product, rows);
    if (cols <= width) return;
    product.move(0, width);
  }
  if constexpr (Packets > 1) multiply_strips<Packets - 1, Size>(product, rows, cols);
}

/// Uses the largest packets that fit within the columns.
template <int Size, class T>
void multiply_columns(const Product<T>& product, Index rows, Index cols) {
  if (cols >= Size) {
    multiply_strips<(Size == packet_size<T> ? wide_tile : std::min(Size, 2)), Size>(product, rows,
                                                                                    cols);
  } else if constexpr (Size > 1) {
    multiply_columns<(Size * sizeof(T) > 16 ? Size / 2 : 1)>(product, rows, cols);
  }
}

}  // namespace

template <class T>
void multiply(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
              Update update) {
  eigen_assert(c.rows() == a.rows() && a.cols() == b.rows() && b.cols() == c.cols());
  const Product<T> product{c.data(), a.data(),        b.data(), c.outerStride(), a.outerStride(),
                           1,        b.outerStride(), b.rows(), update};
  multiply_columns<packet_size<T>>(product, c.rows(), c.cols());
}

template <class T>
void multiply_transposed(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
                         Update update) {
  eigen_assert(c.rows() == a.cols() && a.rows() == b.rows() && b.cols() == c.cols());
  const Product<T> product{c.data(),        a.data(),        b.data(), c.outerStride(), 1,
                           a.outerStride(), b.outerStride(), b.rows(), update};
  multiply_columns<packet_size<T>>(product, c.rows(), c.cols());
}

template <class T>
void multiply_and_shift(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
                        const T* shift) {
  eigen_assert(c.rows() == a.rows() && a.cols() == b.rows() && b.cols() == c.cols());
  const Product<T> product{c.data(), a.data(),        b.data(), c.outerStride(), a.outerStride(),
                           1,        b.outerStride(), b.rows(), Update::assign,  shift};
  multiply_columns<packet_size<T>>(product, c.rows(), c.cols());
}

template void multiply(MatrixRef<float>, const ConstMatrixRef<float>&, const ConstMatrixRef<float>&,
                       Update);
template void multiply(MatrixRef<double>, const ConstMatrixRef<double>&,
                       const ConstMatrixRef<double>&, Update);
template void multiply_transposed(MatrixRef<float>, const ConstMatrixRef<float>&,
                                  const ConstMatrixRef<float>&, Update);
template void multiply_transposed(MatrixRef<double>, const ConstMatrixRef<double>&,
                                  const ConstMatrixRef<double>&, Update);
template void multiply_and_shift(MatrixRef<float>, const ConstMatrixRef<float>&,
                                 const ConstMatrixRef<float>&, const float*);
template void multiply_and_shift(MatrixRef<double>, const ConstMatrixRef<double>&,
                                 const ConstMatrixRef<double>&, const double*);

}}
