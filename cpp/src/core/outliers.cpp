#include <algorithm>

#include "core/column_passes.hpp"
#include "core/fields.hpp"
#include "core/outliers.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

using Entry = Extremes::Entry;
using Entries = std::vector<Entry>;

constexpr Index tail_size = 8;

struct SavedExtremes {
  std::vector<Matrix> columns;
  Moments others;
  Index series = 0;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("columns", columns);
    visit("others", others);
    visit("series", series);
  }
};

/// Adds an entry to a column's tails, and returns the one that no longer fits, if any.
std::optional<Entry> add_to_tails(Entries& tails, const Entry& entry) {
  const auto place = std::find_if(tails.begin(), tails.end(),
                                  [&](const Entry& other) { return other.value >= entry.value; });
  if (place != tails.end() && place->value == entry.value) {
    const double count = place->count + entry.count;
    if (place->row < 0) *place = entry;
    place->count = count;
    return {};
  }
  tails.insert(place, entry);
  if (size_of(tails) <= 2 * tail_size) return {};
  const Entry dropped = tails[tail_size];
  tails.erase(tails.begin() + tail_size);
  return dropped;
}

/// -99, 999, -999.25, -9999 and so on: what loggers write for a missing value.
bool is_all_nines(double value) {
  const double next = std::floor(std::abs(value)) + 1;
  return next >= 100 && next <= 1e12 && next == std::pow(10, std::round(std::log10(next)));
}

struct Suspect : Entry {
  double deviations;
  bool is_code;
};

/// Takes a column's extreme values back in, nearest first, until the next is too far from the rest.
std::vector<Suspect> suspects_of(const Extremes& extremes, Index col) {
  const Moments& others = extremes.others;
  const auto one = [&](const Vector& values) -> Vector { return values.segment(col, 1); };
  Moments rest{one(others.count), one(others.mean), one(others.deviation), one(others.low),
               one(others.high)};
  Entries tails = extremes.columns[col];
  double total = rest.count[0];
  for (const Entry& entry : tails) total += entry.count;
  if (total <= 10 || tails.empty()) return {};
  const double centre = rest.count[0] > 0 ? rest.mean[0] : tails[(tails.size() - 1) / 2].value;
  std::stable_sort(tails.begin(), tails.end(), [&](const Entry& a, const Entry& b) {
    return std::abs(a.value - centre) < std::abs(b.value - centre);
  });
  std::vector<Suspect> suspects;
  for (const Entry& entry : tails) {
    const double deviations = std::abs(entry.value - rest.mean[0]) / rest.deviation[0];
    const bool is_code = entry.count > 1 && is_all_nines(entry.value);
    const bool judged = rest.count[0] >= total / (is_code ? 10 : 2) && !rest.is_constant(0);
    if (judged && deviations >= (is_code ? 25 : 1000)) {
      suspects.push_back({entry, deviations, is_code});
    } else {
      rest.add(0, entry.value, entry.count);
    }
  }
  return suspects;
}

bool are_pulses(const std::vector<Suspect>& suspects) {
  return suspects.size() >= 3 &&
         30 * suspects[suspects.size() - 3].deviations >= suspects.back().deviations;
}

/// Whether `related` leaps near one of the suspects, to a value that is none of theirs.
bool are_answered(const std::vector<Suspect>& suspects, const Extremes& related) {
  constexpr double near = 100;  // rows
  constexpr double leap = 10;   // deviations
  for (Index col = 0; col < size_of(related.columns); ++col) {
    const Moments& usual = related.others;
    for (const Entry& other : related.columns[col]) {
      if (usual.count[col] == 0 ||
          std::abs(other.value - usual.mean[col]) <= leap * usual.deviation[col])
        continue;
      const auto is_same = [&](const Suspect& own) { return own.value == other.value; };
      const auto is_near = [&](const Suspect& own) {
        // Only the first place of a value that repeats is known.
        const bool repeats = own.count > 1 && std::abs(own.value) < 999;
        return repeats || (own.series == other.series && std::abs(own.row - other.row) <= near);
      };
      if (std::none_of(suspects.begin(), suspects.end(), is_same) &&
          std::any_of(suspects.begin(), suspects.end(), is_near))
        return true;
    }
  }
  return false;
}

}  // namespace

Extremes Extremes::of(const Batch& batch, const Batch& weights) {
  const Index cols = batch.front().cols();
  Extremes extremes{std::vector<Entries>(cols), {}, size_of(batch)};
  Vector above = Vector::Zero(cols);  // values between these two are in neither tail
  Vector below = above;
  pass_over_columns(batch, weights, [&](const RowPart part) {
    const auto is_extreme = [&](Index col) {
      return std::min(part.values[col] - above[col], below[col] - part.values[col]) <= 0;
    };
    for (Index col = part.first; col < part.end; ++col) {
      while (col + 1 < part.end && !is_extreme(col)) ++col;  // a tight loop, free of calls
      if (!is_extreme(col)) continue;
      Entries& tails = extremes.columns[col];
      if (!add_to_tails(tails, {part.values[col], 1, static_cast<double>(part.series),
                                static_cast<double>(part.row)}))
        continue;
      above[col] = tails[tail_size - 1].value;
      below[col] = tails[tail_size].value;
    }
  });
  extremes.others = Moments::between(above, below, batch, weights);
  return extremes;
}

void Extremes::merge(const Extremes& later) {
  if (columns.empty() || later.columns.empty()) return;
  others.merge(later.others);
  for (Index col = 0; col < size_of(columns); ++col) {
    for (Entry entry : later.columns[col]) {
      entry.series += static_cast<double>(series);
      if (const auto dropped = add_to_tails(columns[col], entry))
        others.add(col, dropped->value, dropped->count);
    }
  }
  series += later.series;
}

void Extremes::accept() {
  series = 0;
  for (Entries& tails : columns) {
    for (Entry& entry : tails) entry.series = entry.row = -1;
  }
}

Value Extremes::to_value() const {
  SavedExtremes saved{{}, others, series};
  for (const Entries& tails : columns) {
    Matrix& rows = saved.columns.emplace_back(size_of(tails), 4);
    for (Index row = 0; row < rows.rows(); ++row) {
      rows.row(row) << tails[row].value, tails[row].count, tails[row].series, tails[row].row;
    }
  }
  return echogate::to_value(saved);
}

Extremes Extremes::from_value(const Value& value) {
  const auto saved = echogate::from_value<SavedExtremes>(value);
  saved.others.check(size_of(saved.columns));
  require(saved.series >= 0 && saved.series < (Index{1} << 48), "a count is out of range");
  Extremes extremes{{}, saved.others, saved.series};
  for (const Matrix& rows : saved.columns) {
    require(rows.cols() == 4 && rows.rows() <= 2 * tail_size && rows.allFinite(),
            "the extreme values are damaged");
    Entries& tails = extremes.columns.emplace_back();
    for (Index row = 0; row < rows.rows(); ++row)
      tails.push_back({rows(row, 0), rows(row, 1), rows(row, 2), rows(row, 3)});
  }
  return extremes;
}

std::optional<Outlier> find_outlier(const Extremes& extremes, const Extremes& related,
                                    Index open_row) {
  for (Index col = 0; col < size_of(extremes.columns); ++col) {
    const std::vector<Suspect> suspects = suspects_of(extremes, col);
    if (suspects.empty()) continue;
    const bool real = are_pulses(suspects) || are_answered(suspects, related);
    for (auto suspect = suspects.rbegin(); suspect != suspects.rend(); ++suspect) {
      const bool may_be_onset = suspect->row == static_cast<double>(open_row) &&
                                suspect->deviations < 1e6 && !is_all_nines(suspect->value);
      if (suspect->row < 0 || may_be_onset || (real && !suspect->is_code)) continue;
      // A file may hold any number as a count or a place.
      const auto whole = [](double number) {
        return static_cast<Index>(std::clamp(number, 0.0, 1e18));
      };
      return Outlier{whole(suspect->series), whole(suspect->row), col,
                     join(suspect->value, " lies ", suspect->deviations,
                          " standard deviations from the other values",
                          suspect->count > 1 ? join(", and occurs ", whole(suspect->count),
                                                    " times, like a code for a missing value")
                                             : "")};
    }
  }
  return {};
}

void refuse_outliers(const Extremes& extremes, std::string_view name, const Extremes& related,
                     Index open_row) {
  if (const std::optional<Outlier> outlier = find_outlier(extremes, related, open_row)) {
    fail<std::invalid_argument>(
        name, extremes.series > 1 ? join("[", outlier->series, "]") : "", " has an outlier at row ",
        outlier->row, ", column ", outlier->col, ": ", outlier->description,
        ". Correct it, or if it is real, scale the data yourself and pass standardize=False");
  }
}

}}
