#pragma once

#include "echogate/table/table.hpp"

// From a table's cells to the codes that `nn::TableNetworkOptions` describes.

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a network is told of one cell.
struct Code {
  double value, position;
};

/// How one column is coded. It has knots if it holds numbers, and else categories.
struct ColumnEncoding {
  /// Sorted. The empty name, if it is there, stands for a gap.
  std::vector<std::string> categories;
  /// For each category, its code's value: near 1 for a common one, and less for a rare one, which
  /// thereby stays near the unknown category's 0.
  std::vector<double> reliabilities;

  std::vector<double> knots;  ///< Rising values of the column, at about equal shares of its rows.
  double center = 0, scale = 1;
  bool has_gaps = false;  ///< If the fit saw none, a gap is coded as the median.
  double median = 0;

  /// Learns from the given rows of a column. Numbers get at most `most_bins` pieces.
  static ColumnEncoding of(const Table::Column& column, const std::vector<Index>& rows,
                           Index most_bins, bool standardize);

  bool is_categorical() const { return knots.empty(); }
  Index bins() const { return std::max<Index>(1, size_of(knots) - 1); }

  /// False if all of the fit's rows have the same code, as a constant or a name for each row has.
  bool tells_rows_apart = true;

  Code of_number(double number) const;
  Code of_category(const std::string& name) const;

  /// Throws std::invalid_argument unless the parts fit each other.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("categories", categories);
    visit("reliabilities", reliabilities);
    visit("knots", knots);
    visit("center", center);
    visit("scale", scale);
    visit("has_gaps", has_gaps);
    visit("median", median);
    visit("tells_rows_apart", tells_rows_apart);
  }
};

/// The columns that a network reads: those that tell rows apart, or else the first.
std::vector<Index> used_columns(const std::vector<ColumnEncoding>& encodings);

/// The table's numbers, and its categories' positions, as one matrix.
Matrix cells_of(const Table& table);

/// Codes the rows of one table, whose categories it looks up once.
class TableEncoder {
 public:
  /// Both must outlive it. Throws std::invalid_argument if a column is of the other kind.
  TableEncoder(const std::vector<ColumnEncoding>& encodings, const Table& table);

  /// Two columns for each used one, and a row for each of `rows`.
  template <class T>
  MatrixOf<T> encode(const std::vector<Index>& rows) const;

 private:
  const std::vector<ColumnEncoding>& encodings_;
  const Table& table_;
  std::vector<Index> used_;
  std::vector<std::vector<Code>> codes_;  ///< Of each column's categories, and last of its gap.
};

}}
