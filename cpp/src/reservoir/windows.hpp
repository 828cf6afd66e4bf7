#pragma once

#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The features of any amount of data, a window of bounded size at a time.
class FeatureWindows {
 public:
  /// Steps of one series, in consecutive rows of the table.
  struct Span {
    Index series, first_step, first_row, count;
  };
  using Visitor = std::function<bool(Matrix& table, const std::vector<Span>& spans)>;

  /// Features fill a table of `width` columns from `first_col` on. Unless `in_order`, a window
  /// takes from several long series at once, to fill the lanes.
  struct Shape {
    Index width;
    Index first_col = 0;
    bool in_order = false;
  };

  /// Each piece is a whole series; its `end` must not be its `start`.
  FeatureWindows(const Reservoir& reservoir, const Scaler& scaler, std::vector<Piece> series,
                 RunOptions options, Shape shape);

  /// Visits each window until the visitor returns false. If all fits one window, a later pass
  /// gets it without a second run.
  void for_each(const Visitor& visit);

 private:
  const Reservoir& reservoir_;
  const Scaler& scaler_;
  std::vector<Piece> series_;
  RunOptions options_;
  Shape shape_;
  Matrix table_;
  std::vector<Span> spans_;
  bool whole_ = false;
  bool filled_ = false;
};

}}
