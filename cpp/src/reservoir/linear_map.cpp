#include "reservoir/linear_map.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index slice_height = 8;

/// Into how many bands the columns are cut.
Index band_count(const SparseMatrix& weights) {
  constexpr Index cached = 384;  // columns, at a cache line each
  constexpr Index addressable = (1 << 16) / sizeof(double);
  constexpr Index worthwhile = 16;  // entries of a row in a band
  const Index affordable = weights.nonZeros() / (worthwhile * weights.rows());
  return std::max(divide_up(weights.cols(), addressable),
                  std::min(divide_up(weights.cols(), cached), affordable));
}

/// The band of the columns from `band.first_col` to before `end`. `starts` holds each row's first
/// entry there, and moves on to its first beyond.
template <class T, class Band>
void cut_into_slices(const SparseMatrix& weights, Index end, std::vector<int>& starts, Band& band) {
  const int* const columns = weights.innerIndexPtr();
  std::vector<int> lengths(weights.rows());
  for (int row = 0; row < weights.rows(); ++row) {
    const int* const first = columns + starts[row];
    lengths[row] = static_cast<int>(
        std::lower_bound(first, columns + weights.outerIndexPtr()[row + 1], end) - first);
    if (lengths[row] > 0) band.rows.push_back(row);
  }
  std::stable_sort(band.rows.begin(), band.rows.end(),
                   [&](int a, int b) { return lengths[a] > lengths[b]; });
  const Index used = size_of(band.rows);
  Index depth = 0;
  for (Index first = 0; first < used; first += slice_height) {
    depth += band.lengths.emplace_back(lengths[band.rows[first]]);
  }
  band.offsets.assign(depth * slice_height, 0);
  band.values.setZero(depth, slice_height);
  for (Index place = 0, top = 0; place < used; ++place) {
    if (place % 256 == 255) check_interrupt();
    const int row = band.rows[place];
    for (Index k = 0; k < lengths[row]; ++k, ++starts[row]) {
      const Index entry = ((top + k) * slice_height) + (place % slice_height);
      band.offsets[entry] =
          static_cast<std::uint16_t>((columns[starts[row]] - band.first_col) * sizeof(T));
      band.values.data()[entry] = static_cast<T>(weights.valuePtr()[starts[row]]);
    }
    if (place % slice_height == slice_height - 1) top += band.lengths[place / slice_height];
  }
  band.rows.resize(round_up(used, slice_height), -1);
}

/// The inputs of one entry of each of a slice's rows. Loads are what limits the products, so four
/// offsets are read as one word.
template <int Lanes, class T>
std::array<const T*, slice_height> inputs_at(const std::uint16_t* offsets, const T* in) {
  std::array<std::uint64_t, slice_height / 4> words;
  std::array<const T*, slice_height> inputs;
  ECHOGATE_UNROLL
  for (std::size_t word = 0; word < words.size(); ++word) {
    std::memcpy(&words[word], offsets + (4 * word), sizeof words[word]);
  }
  ECHOGATE_UNROLL
  for (std::size_t row = 0; row < slice_height; ++row) {
    const Index offset = static_cast<std::uint16_t>(words[row / 4] >> (16 * (row % 4)));
    inputs[row] = reinterpret_cast<const T*>(reinterpret_cast<const char*>(in) + (offset * Lanes));
  }
  return inputs;
}

/// Adds one slice's product to its `rows` of `out`. In one lane, a vector holds the eight rows.
template <class T>
void add_slice(std::integral_constant<int, 1> /*lanes*/, const std::uint16_t* offsets,
               const T* values, Index entries, const int* rows, T* out, const T* in) {
  constexpr int width = std::min<int>(packet_size<T>, slice_height);
  std::array<Packet<T, width>, slice_height / width> sums;
  ECHOGATE_UNROLL
  for (auto& sum : sums) sum.setZero();
  for (Index entry = 0; entry < entries; entry += slice_height) {
    const auto inputs = inputs_at<1>(offsets + entry, in);
    ECHOGATE_UNROLL
    for (Index first = 0; first < slice_height; first += width) {
      Packet<T, width> gathered;
      ECHOGATE_UNROLL
      for (Index row = 0; row < width; ++row) gathered[row] = *inputs[first + row];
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
template <int Lanes, class T>
void add_slice(std::integral_constant<int, Lanes> /*lanes*/, const std::uint16_t* offsets,
               const T* values, Index entries, const int* rows, T* out, const T* in) {
  constexpr Index height = slice_height / divide_up(Lanes, packet_size<T>);
  ECHOGATE_UNROLL
  for (Index first = 0; first < slice_height; first += height) {
    std::array<Packet<T, Lanes>, height> sums;
    ECHOGATE_UNROLL
    for (auto& sum : sums) sum.setZero();
    for (Index entry = 0; entry < entries; entry += slice_height) {
      const auto inputs = inputs_at<Lanes>(offsets + entry, in);
      ECHOGATE_UNROLL
      for (Index row = 0; row < height; ++row) {
        sums[row] += values[entry + first + row] * packet_at<Lanes>(inputs[first + row]);
      }
    }
    ECHOGATE_UNROLL
    for (Index row = 0; row < height; ++row) {
      const Index target = rows[first + row];
      if (target >= 0) packet_at<Lanes>(out + (target * Lanes)) += sums[row];
    }
  }
}

template <class Lanes, class T, class Band>
ECHOGATE_KERNEL void add_band(Lanes lanes, const Band& band, T* out, const T* in) {
  const std::uint16_t* offsets = band.offsets.data();
  const T* values = band.values.data();
  const int* rows = band.rows.data();
  for (const Index length : band.lengths) {
    add_slice(lanes, offsets, values, length * slice_height, rows, out, in);
    offsets += length * slice_height;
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
    return;
  }
  bands_.resize(band_count(weights));
  std::vector<int> starts(weights.outerIndexPtr(), weights.outerIndexPtr() + weights.rows());
  for (Index index = 0; index < size_of(bands_); ++index) {
    bands_[index].first_col = index * weights.cols() / size_of(bands_);
    cut_into_slices<T>(weights, (index + 1) * weights.cols() / size_of(bands_), starts,
                       bands_[index]);
  }
}

template <class T>
void LinearMap<T>::add_product(Block<T> out, const Block<T>& in) const {
  if (dense_.size() == 0) {
    with_lanes(out, [&](auto lanes) {
      for (const Band& band : bands_)
        add_band(lanes, band, out.data(), in.data() + (band.first_col * lanes));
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
