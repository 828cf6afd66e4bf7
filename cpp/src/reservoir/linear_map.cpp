#include "reservoir/linear_map.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index slice_height = 8;

template <class Slices>
void cut_into_slices(const SparseMatrix& weights, Slices& slices) {
  const int* const starts = weights.outerIndexPtr();
  const auto length = [&](int row) { return starts[row + 1] - starts[row]; };
  for (int row = 0; row < weights.rows(); ++row) {
    if (length(row) > 0) slices.rows.push_back(row);
  }
  std::stable_sort(slices.rows.begin(), slices.rows.end(),
                   [&](int a, int b) { return length(a) > length(b); });
  const Index used = size_of(slices.rows);
  Index depth = 0;
  for (Index first = 0; first < used; first += slice_height) {
    depth += slices.lengths.emplace_back(length(slices.rows[first]));
  }
  slices.columns.assign(depth * slice_height, 0);
  slices.values.setZero(depth, slice_height);
  for (Index place = 0, top = 0; place < used; ++place) {
    if (place % 256 == 255) check_interrupt();
    const int row = slices.rows[place];
    for (Index k = 0; k < length(row); ++k) {
      const Index entry = ((top + k) * slice_height) + (place % slice_height);
      slices.columns[entry] = weights.innerIndexPtr()[starts[row] + k];
      slices.values.data()[entry] = weights.valuePtr()[starts[row] + k];
    }
    if (place % slice_height == slice_height - 1) top += slices.lengths[place / slice_height];
  }
  slices.rows.resize(round_up(used, slice_height), -1);
}

/// The column indices of one entry of each of a slice's rows. Loads are what limits the products,
/// so several are read as one word.
template <class Column>
std::array<Index, slice_height> read_columns(const Column* columns) {
  constexpr unsigned bits = 8 * sizeof(Column);
  std::array<std::uint64_t, sizeof(Column)> words;
  std::array<Index, slice_height> indices;
  ECHOGATE_UNROLL
  for (unsigned word = 0; word < sizeof(Column); ++word) {
    std::memcpy(&words[word], columns + (word * 64 / bits), sizeof words[word]);
  }
  ECHOGATE_UNROLL
  for (unsigned row = 0; row < slice_height; ++row) {
    indices[row] = static_cast<Column>(words[row * bits / 64] >> (row * bits % 64));
  }
  return indices;
}

/// Adds one slice's product to its `rows` of `out`. In one lane, a vector holds the eight rows.
template <class T, class Column>
void add_slice(std::integral_constant<int, 1> /*lanes*/, const Column* columns, const T* values,
               Index entries, const int* rows, T* out, const T* in) {
  constexpr int width = std::min<int>(packet_size<T>, slice_height);
  std::array<Packet<T, width>, slice_height / width> sums;
  ECHOGATE_UNROLL
  for (auto& sum : sums) sum.setZero();
  for (Index entry = 0; entry < entries; entry += slice_height) {
    const auto indices = read_columns(columns + entry);
    ECHOGATE_UNROLL
    for (Index first = 0; first < slice_height; first += width) {
      Packet<T, width> gathered;
      ECHOGATE_UNROLL
      for (Index row = 0; row < width; ++row) gathered[row] = in[indices[first + row]];
      sums[first / width] += packet_at<width>(values + entry + first) * gathered;
    }
  }
  std::array<T, slice_height> results;
  ECHOGATE_UNROLL
  for (Index first = 0; first < slice_height; first += width)
    packet_at<width>(&results[first]) = sums[first / width];
  for (Index row = 0; row < slice_height && rows[row] >= 0; ++row) out[rows[row]] += results[row];
}

/// In all lanes, a vector holds one row's lanes, and as many rows run at once as fill eight
/// registers.
template <int Lanes, class T, class Column>
void add_slice(std::integral_constant<int, Lanes> /*lanes*/, const Column* columns, const T* values,
               Index entries, const int* rows, T* out, const T* in) {
  constexpr Index height = slice_height / divide_up(Lanes, packet_size<T>);
  ECHOGATE_UNROLL
  for (Index first = 0; first < slice_height; first += height) {
    std::array<Packet<T, Lanes>, height> sums;
    ECHOGATE_UNROLL
    for (auto& sum : sums) sum.setZero();
    for (Index entry = 0; entry < entries; entry += slice_height) {
      const auto indices = read_columns(columns + entry);
      ECHOGATE_UNROLL
      for (Index row = 0; row < height; ++row) {
        sums[row] +=
            values[entry + first + row] * packet_at<Lanes>(in + (indices[first + row] * Lanes));
      }
    }
    ECHOGATE_UNROLL
    for (Index row = 0; row < height; ++row) {
      const Index target = rows[first + row];
      if (target >= 0) packet_at<Lanes>(out + (target * Lanes)) += sums[row];
    }
  }
}

template <class Lanes, class T, class Slices>
ECHOGATE_KERNEL void add_sliced_product(Lanes lanes, const Slices& slices, T* out, const T* in) {
  const auto* columns = slices.columns.data();
  const T* values = slices.values.data();
  const int* rows = slices.rows.data();
  for (const Index length : slices.lengths) {
    add_slice(lanes, columns, values, length * slice_height, rows, out, in);
    columns += length * slice_height;
    values += length * slice_height;
    rows += slice_height;
  }
}

}  // namespace

template <class T>
LinearMap<T>::LinearMap(const SparseMatrix& weights) {
  eigen_assert(weights.isCompressed());
  if (weights.nonZeros() == 0) return;
  if (2 * weights.nonZeros() > weights.size()) {
    dense_.setZero(weights.rows(), weights.cols());
    dense_transposed_.setZero(weights.cols(), weights.rows());
    for (Index row = 0; row < weights.rows(); ++row) {
      if (row % 256 == 255) check_interrupt();
      for (SparseMatrix::InnerIterator link(weights, row); link; ++link) {
        dense_(row, link.col()) = dense_transposed_(link.col(), row) = static_cast<T>(link.value());
      }
    }
  } else if (weights.cols() <= UINT16_MAX) {
    cut_into_slices(weights, narrow_);
  } else {
    cut_into_slices(weights, wide_);
  }
}

template <class T>
void LinearMap<T>::add_product(Block<T> out, const Block<T>& in) const {
  if (dense_.size() == 0) {
    with_lanes(out, [&](auto lanes) {
      if (!narrow_.rows.empty()) add_sliced_product(lanes, narrow_, out.data(), in.data());
      if (!wide_.rows.empty()) add_sliced_product(lanes, wide_, out.data(), in.data());
    });
  } else if (out.cols() > 1) {
    multiply<T>(out, dense_, in, Update::add);
  } else {
    Block<T> out_row(out.data(), 1, out.rows());
    const Eigen::Map<const MatrixOf<T>> in_row(in.data(), 1, in.rows());
    multiply<T>(out_row, in_row, dense_transposed_, Update::add);
  }
}

template class LinearMap<float>;
template class LinearMap<double>;

}}
