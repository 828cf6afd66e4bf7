#pragma once

#include <deque>

#include "core/scaler.hpp"

// Whole sequences, in which NaN is padding at the ends and a gap elsewhere.

namespace echogate { inline namespace ECHOGATE_ABI {

/// The sequences without their first and last rows of NaN alone.
/// Throws std::invalid_argument if nothing is left of one.
Batch without_padding(Batch sequences);

struct Sequence {
  SeriesView values;     ///< With no NaN.
  SeriesView with_gaps;  ///< As it was given; empty if it has no gaps.

  Sequence reversed() const {
    return {values.reversed(), with_gaps.rows() > 0 ? with_gaps.reversed() : with_gaps};
  }
};

/// Sequences with each gap bridged by a straight line. Only those with gaps are copied.
///
/// A gap at an end takes the nearest value, and a channel with no value at all the scaler's offset.
class BridgedSequences {
 public:
  BridgedSequences(const Batch& sequences, const Scaler& scaler);
  BridgedSequences(const BridgedSequences&) = delete;
  BridgedSequences& operator=(const BridgedSequences&) = delete;

  const std::vector<Sequence>& all() const { return sequences_; }

 private:
  std::deque<Matrix> copies_;
  std::vector<Sequence> sequences_;
};

}}
