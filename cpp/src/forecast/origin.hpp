#pragma once

#include "autoregression.hpp"
#include "components.hpp"
#include "shape.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Series whose errors are alike. The sparse kinds have more and more zeros.
enum class Kind : std::uint8_t { smooth, noisy, some_zeros, many_zeros, nearly_all_zeros };
inline constexpr Index kind_count = 5;

inline bool is_sparse(Kind kind) { return kind >= Kind::some_zeros; }

/// All that is known when a series is to be continued. Training and prediction both start here,
/// and it sees no later value. Arrays have an entry for each step ahead, in the caller's units.
struct Origin {
  static constexpr Index alternative_count = 4;

  Values base;    ///< The path of the adjusted values, with the components restored.
  Values scale;   ///< The unit of distances from the base path: a typical step's change.
  Values spread;  ///< The error to expect, if the base path's model were the whole truth.
  Shape shape;

  /// For a long window, a row of other paths' distances from the base path at each step, in scales.
  Matrix alternatives;

  Kind kind = Kind::smooth;
  double naive_error = 0;          ///< The seasonal naive forecast's mean absolute error.
  double lowest = 0, highest = 0;  ///< See Window.
  Index steps_unseen = 0;          ///< The length of the gap at the end of the series.
  bool nonnegative = false;
  bool counts = false;  ///< Whether the values are whole numbers, and some are zero.
  bool flat = false;    ///< Whether the base path explains the window exactly, leaving no scale.
};

/// Describes one series at one origin after another. Its effects and autoregressions are costly to
/// fit and change slowly, so they are reused from a recent origin.
class OriginReader {
 public:
  OriginReader(const SeriesData& data, const Recipe& recipe) : data_(data), recipe_(recipe) {}

  /// The origin before row `end`. Some value must lie before it, and `end` must not fall from one
  /// call to the next.
  Origin at(Index end, Index horizon);

 private:
  void continue_by_autoregression(const Adjusted& adjusted, const Values& values, double unit,
                                  const LevelAndTrend& smoothing, Origin& origin);

  SeriesData data_;
  const Recipe& recipe_;
  Effects effects_;
  Autoregression without_seasons_, with_seasons_;
  Index effects_expire_ = 0, autoregressions_expire_ = 0;  ///< Rows of the series.
};

}}
