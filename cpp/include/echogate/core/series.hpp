#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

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

Index total_rows(const Batch& batch);

/// For messages: "X" if there is one series, else "X[3]".
std::string series_name(const Batch& batch, Index series, std::string_view name);

enum class Gaps { refused, allowed };

/// Throws std::invalid_argument unless the batch has series, each with rows and with `cols`
/// columns (or, if that is negative, as many as the first), and every value is finite. `gaps`
/// says whether NaN may mark a missing value. Messages call the data `name`, and give the place.
void check_batch(const Batch& batch, std::string_view name, Index cols = -1,
                 Gaps gaps = Gaps::refused);

/// Throws std::invalid_argument unless `other` has the series and rows of `X`.
void check_same_rows(const Batch& X, const Batch& other, std::string_view name);

}}
