#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Columns of numbers or of categories, with gaps, one row a sample.
///
///   Table table;
///   table.add_numbers("age", {39, 50, NAN}).add_categories("job", {"clerk", "", "nurse"});
///
/// A model that was fitted on named columns finds them by name, in any order.
class Table {
 public:
  struct Column {
    std::string name;
    SeriesView values;  ///< One column of numbers, or of positions in `categories`. NaN is a gap.
    std::optional<std::vector<std::string>> categories = std::nullopt;
  };

  Table() = default;

  /// Unnamed columns of numbers. It is a view: the data must outlive it.
  Table(const SeriesView& numbers);  // NOLINT(google-explicit-constructor)

  template <class Dense>
  Table(const Eigen::DenseBase<Dense>& numbers)  // NOLINT(google-explicit-constructor)
      : Table(SeriesView(numbers)) {}

  /// Adds a copy of `values`, in which NaN is a gap.
  Table& add_numbers(std::string name, std::vector<double> values);

  /// Adds a copy of `values`, in which an empty string is a gap.
  Table& add_categories(std::string name, const std::vector<std::string>& values);

  /// Adds a view. Throws std::invalid_argument unless it has the others' rows, and no infinity or
  /// position outside its categories.
  Table& add(Column column);

  Index rows() const { return columns_.empty() ? 0 : columns_.front().values.rows(); }
  Index cols() const { return size_of(columns_); }
  const Column& operator[](Index col) const { return columns_[col]; }

  /// The columns' names, or nothing if none has one.
  std::vector<std::string> names() const;

 private:
  SeriesView keep(std::vector<double> values);

  std::vector<Column> columns_;
  std::vector<std::shared_ptr<const std::vector<double>>> copies_;
};

}}
