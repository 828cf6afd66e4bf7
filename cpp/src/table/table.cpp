#include "echogate/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Table::Table(const SeriesView& numbers) {
  columns_.reserve(numbers.cols());
  for (Index col = 0; col < numbers.cols(); ++col) {
    add({"", numbers.transposed().middle_rows(col, 1).transposed()});
  }
}

SeriesView Table::keep(std::vector<double> values) {
  const auto& kept =
      *copies_.emplace_back(std::make_shared<const std::vector<double>>(std::move(values)));
  return {kept.data(), size_of(kept), 1, 1, 1};
}

Table& Table::add_numbers(std::string name, std::vector<double> values) {
  return add({std::move(name), keep(std::move(values))});
}

Table& Table::add_categories(std::string name, const std::vector<std::string>& values) {
  std::vector<std::string> categories;
  std::map<std::string_view, double> known{{"", NAN}};
  std::vector<double> positions;
  positions.reserve(values.size());
  for (const std::string& value : values) {
    const auto [entry, is_new] = known.emplace(value, static_cast<double>(categories.size()));
    if (is_new) categories.push_back(value);
    positions.push_back(entry->second);
  }
  return add({std::move(name), keep(std::move(positions)), std::move(categories)});
}

Table& Table::add(Column column) {
  const SeriesView& values = column.values;
  const auto label = [&] {
    return column.name.empty() ? join(cols()) : join("'", column.name, "'");
  };
  if (values.cols() != 1 || (cols() > 0 && values.rows() != rows())) {
    fail<std::invalid_argument>("column ", label(), " must have shape (",
                                cols() > 0 ? rows() : values.rows(), ", 1), got (", values.rows(),
                                ", ", values.cols(), ")");
  }
  for (Index row = 0; row < values.rows(); ++row) {
    const double value = values(row, 0);
    if (std::isinf(value))
      fail<std::invalid_argument>("X contains infinity at row ", row, ", column ", label());
    if (column.categories && (value < 0 || value >= static_cast<double>(column.categories->size())))
      fail<std::invalid_argument>("column ", label(), " has no category number ", value);
  }
  columns_.push_back(std::move(column));
  return *this;
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names;
  const auto is_named = [](const Column& column) { return !column.name.empty(); };
  if (std::none_of(columns_.begin(), columns_.end(), is_named)) return names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  return names;
}

}}
