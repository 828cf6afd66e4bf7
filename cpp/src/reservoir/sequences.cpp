#include "reservoir/sequences.hpp"

#include "core/parallel.hpp"
#include "core/series.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

Index count_missing(const SeriesView& sequence) {
  Index missing = 0;
  for (Index row = 0; row < sequence.rows(); ++row) {
    for (Index col = 0; col < sequence.cols(); ++col) missing += std::isnan(sequence(row, col));
  }
  return missing;
}

void bridge_gaps(Matrix::ColXpr channel, double fallback) {
  Index known = -1;  // the last row so far with a value
  for (Index row = 0; row < channel.size(); ++row) {
    if (std::isnan(channel[row])) continue;
    const double start = channel[known < 0 ? row : known];
    for (Index gap = known + 1; gap < row; ++gap) {
      const double share = static_cast<double>(gap - known) / static_cast<double>(row - known);
      channel[gap] = start + (share * (channel[row] - start));
    }
    known = row;
  }
  channel.tail(channel.size() - known - 1).setConstant(known < 0 ? fallback : channel[known]);
}

}  // namespace

Batch without_padding(Batch sequences) {
  for (Index index = 0; index < size_of(sequences); ++index) {
    SeriesView& sequence = sequences[index];
    const auto is_padding = [&](Index row) {
      return count_missing(sequence.middle_rows(row, 1)) == sequence.cols();
    };
    Index first = 0;
    Index end = sequence.rows();
    while (first < end && is_padding(first)) ++first;
    if (first == end) {
      fail<std::invalid_argument>(series_name(sequences, index, "X"), " holds only NaN");
    }
    while (is_padding(end - 1)) --end;
    sequence = sequence.middle_rows(first, end - first);
  }
  return sequences;
}

BridgedSequences::BridgedSequences(const Batch& sequences, const Scaler& scaler) {
  for (const SeriesView& sequence : sequences) {
    check_interrupt();
    if (count_missing(sequence) == 0) {
      sequences_.push_back({sequence, {}});
      continue;
    }
    Matrix& copy = copies_.emplace_back(sequence.to_matrix());
    for (Index col = 0; col < copy.cols(); ++col) bridge_gaps(copy.col(col), scaler.offset[col]);
    sequences_.push_back({copy, sequence});
  }
}

}}
