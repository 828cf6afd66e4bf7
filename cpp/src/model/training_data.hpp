#pragma once

#include "core/outliers.hpp"
#include "echogate/model/esn.hpp"
#include "model/envelope.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Training data that has passed its checks, with its targets spelled out.
struct CheckedData : TrainingData {
  /// The weights of the rows of `inputs`. If the targets are next rows, `weights` are the next.
  Batch input_weights = {};

  /// These rows of one series, added to `part`.
  void copy_stretch_to(CheckedData& part, Index series, Index first, Index count) const;
};

/// With a `model`, the columns must be those that it knows.
CheckedData checked(const TrainingData& data, const FittedESN* model = nullptr);

/// Throws std::invalid_argument if X has far more columns than rows, and looks as if time ran
/// along them. The first chunk of a `partial_fit` may rightly have few rows, so it is refused only
/// if it is far smoother along its rows than from one row to the next.
void refuse_transposed(const Batch& X, bool is_first_chunk = false);

/// What a model must know of all its data before it sees any. The summaries of parts merge.
struct DataSummary {
  Moments inputs;
  Moments physical;
  Moments targets;
  Extremes input_extremes = {};  ///< Empty unless the model standardises.
  Extremes target_extremes = {};
  Trend trend = {};
  Index series = 0;
  Index shortest = 0;
  Index rows = 0;
  double weight = 0;

  static DataSummary of(const ESNOptions& options, const CheckedData& data);
  void merge(const DataSummary& later);

  /// Throws std::invalid_argument for an outlier; otherwise takes the values so far as real.
  /// The rows are the last of X and of y where the series goes on, and its level may be changing.
  void screen(Index open_input_row = -1, Index open_target_row = -1);

  /// Throws std::invalid_argument unless it summarises data that the model could have read.
  void check(const FittedESN& model) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("inputs", inputs);
    visit("physical", physical);
    visit("targets", targets);
    visit("input_extremes", input_extremes);
    visit("target_extremes", target_extremes);
    visit("trend", trend);
    visit("series", series);
    visit("shortest", shortest);
    visit("rows", rows);
    visit("weight", weight);
  }
};

/// Views of a bounded number of rows, for the stages that try things out: all the data if there is
/// little, and otherwise stretches that are spread evenly over it.
///
/// `data` may be a part that follows `rows_before` of `all_rows` rows. The samples of the parts
/// then add up to that of the whole.
CheckedData sample_of(const CheckedData& data, Index rows_before, Index all_rows);

}}
