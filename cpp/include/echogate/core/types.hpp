#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <vector>

// The API lives in an inline namespace named after Eigen's version, alignment and allocator, such
// as eigen5_align32. Code built with other vector flags, or with AddressSanitizer on one side
// only, would corrupt the heap when it passed a matrix; this way it fails to link.
#if EIGEN_MAJOR_VERSION >= 5
#define ECHOGATE_EIGEN_NAME eigen5
#else
#define ECHOGATE_EIGEN_NAME eigen3
#endif
#if EIGEN_MALLOC_ALREADY_ALIGNED
#define ECHOGATE_JOIN(eigen, bytes) eigen##_malloc##bytes
#else
#define ECHOGATE_JOIN(eigen, bytes) eigen##_align##bytes
#endif
#define ECHOGATE_EXPAND_AND_JOIN(eigen, bytes) ECHOGATE_JOIN(eigen, bytes)
#define ECHOGATE_ABI ECHOGATE_EXPAND_AND_JOIN(ECHOGATE_EIGEN_NAME, EIGEN_DEFAULT_ALIGN_BYTES)

namespace echogate { inline namespace ECHOGATE_ABI {

using Eigen::Index;

/// Rows are time steps or samples, and are contiguous, as in NumPy.
template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using VectorOf = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using ArrayOf = Eigen::Array<T, Eigen::Dynamic, 1>;

/// A matrix, or a block of one, without a copy.
template <class T>
using MatrixRef = Eigen::Ref<MatrixOf<T>>;
template <class T>
using ConstMatrixRef = Eigen::Ref<const MatrixOf<T>>;

using Matrix = MatrixOf<double>;
using Vector = VectorOf<double>;
using SparseMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor, int>;

/// All the entries of a contiguous matrix as one array, for element-wise work.
template <class Dense>
auto flat(Dense&& matrix) {
  using Pointee = std::remove_pointer_t<decltype(matrix.data())>;
  using Array = ArrayOf<std::remove_const_t<Pointee>>;
  using Mapped = std::conditional_t<std::is_const_v<Pointee>, const Array, Array>;
  return Eigen::Map<Mapped>(matrix.data(), matrix.size());
}

template <class Container>
Index size_of(const Container& container) {
  return static_cast<Index>(container.size());
}

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

/// A read-only view of a caller's data, one row a step: float or double, in any layout.
/// It does not own the data, which must outlive it.
class SeriesView {
 public:
  SeriesView() = default;

  /// Strides count values, not bytes.
  template <class T>
  SeriesView(const T* data, Index rows, Index cols, Index row_stride, Index col_stride)
      : data_(data),
        single_(std::is_same_v<T, float>),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
  }

  /// From any Eigen matrix, vector, map or block. A column vector is one series of scalars.
  template <class Dense>
  SeriesView(const Eigen::DenseBase<Dense>& dense)  // NOLINT(google-explicit-constructor)
      : SeriesView(dense.derived().data(), dense.rows(), dense.cols(), dense.derived().rowStride(),
                   dense.derived().colStride()) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  double operator()(Index row, Index col) const {
    const Index offset = (row * row_stride_) + (col * col_stride_);
    return single_ ? static_cast<const float*>(data_)[offset]
                   : static_cast<const double*>(data_)[offset];
  }

  SeriesView middle_rows(Index first, Index count) const {
    SeriesView part = *this;
    const auto width = static_cast<Index>(single_ ? sizeof(float) : sizeof(double));
    part.data_ = static_cast<const char*>(data_) + (first * row_stride_ * width);
    part.rows_ = count;
    return part;
  }

  /// The same rows, last first.
  SeriesView reversed() const {
    SeriesView backwards = middle_rows(rows_ - 1, rows_);
    backwards.row_stride_ = -row_stride_;
    return backwards;
  }

  SeriesView transposed() const {
    SeriesView turned = *this;
    std::swap(turned.rows_, turned.cols_);
    std::swap(turned.row_stride_, turned.col_stride_);
    return turned;
  }

  Matrix to_matrix() const;

 private:
  const void* data_ = nullptr;
  bool single_ = false;
  Index rows_ = 0, cols_ = 0, row_stride_ = 0, col_stride_ = 0;
};

/// Many series, of any lengths.
using Batch = std::vector<SeriesView>;

template <class Dense>
Batch batch_of(const std::vector<Dense>& series) {
  return {series.begin(), series.end()};
}

}}
