#include "model/training_data.hpp"
#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

void spell_out_next_rows(TrainingData& data) {
  const auto without_first = [](const SeriesView& series) {
    return series.middle_rows(1, series.rows() - 1);
  };
  for (SeriesView& series : data.inputs) {
    require(series.rows() >= 2, "learning the next row of X needs 2 rows, but X has 1 sample; ",
            "if it is laid out features by time, transpose it");
    data.targets.push_back(without_first(series));
    series = series.middle_rows(0, series.rows() - 1);
  }
  for (SeriesView& weights : data.weights) weights = without_first(weights);
}

void check_weights(const TrainingData& data) {
  check_batch(data.weights, "sample_weight", 1);
  check_same_rows(data.inputs, data.weights, "sample_weight");
  for (const SeriesView& weights : data.weights) {
    for (Index row = 0; row < weights.rows(); ++row) {
      require(weights(row, 0) >= 0, "sample_weight is negative at row ", row);
    }
  }
}

}  // namespace

void CheckedData::copy_stretch_to(CheckedData& part, Index series, Index first, Index count) const {
  part.inputs.push_back(inputs[series].middle_rows(first, count));
  part.targets.push_back(targets[series].middle_rows(first, count));
  if (weights.empty()) return;
  part.weights.push_back(weights[series].middle_rows(first, count));
  part.input_weights.push_back(input_weights[series].middle_rows(first, count));
}

CheckedData checked(const TrainingData& data, const FittedESN* model) {
  CheckedData clean{data, data.weights};
  check_batch(data.inputs, "X", model != nullptr ? model->inputs : -1);
  if (!data.weights.empty()) check_weights(data);
  if (data.targets.empty()) {
    require(model == nullptr || model->inputs == model->outputs, "y is missing");
    spell_out_next_rows(clean);
  } else {
    check_same_rows(data.inputs, data.targets, "y");
    check_batch(data.targets, "y", model != nullptr ? model->outputs : -1, Gaps::allowed);
  }
  if (data.context.size() > 0) {
    require(data.context.rows() == size_of(data.inputs), "context needs a row for each of the ",
            data.inputs.size(), " series, got ", data.context.rows());
    check_batch({data.context}, "context");
  }
  return clean;
}

void refuse_transposed(const Batch& X, bool is_first_chunk) {
  const SeriesView& first = X.front();
  const Index cols = first.cols();
  const bool all_wide = std::all_of(
      X.begin(), X.end(), [&](const SeriesView& series) { return 5 * series.rows() < cols; });
  if (cols < 50 || !all_wide || total_rows(X) > cols) return;
  double across = 0;
  double down = 0;
  for (Index row = 1; row < first.rows(); ++row) {
    for (Index col = 1; col < cols; ++col) {
      across += std::abs(first(row, col) - first(row, col - 1));
      down += std::abs(first(row, col) - first(row - 1, col));
    }
  }
  const bool is_plausible =
      is_first_chunk ? down <= 3 * across : first.rows() > 20 && down <= 1.2 * across;
  require(is_plausible, series_name(X, 0, "X"), " has ", first.rows(), " rows and ", cols,
          " columns, but rows are time steps: transpose data laid out features by time. If this is "
          "the right layout, say so by giving a washout");
}

DataSummary DataSummary::of(const ESNOptions& options, const CheckedData& data) {
  DataSummary summary{
      Moments::of(data.inputs, data.input_weights), {}, Moments::of(data.targets, data.weights)};
  if (options.standardize) {
    summary.input_extremes = Extremes::of(data.inputs, data.input_weights);
    summary.target_extremes = Extremes::of(data.targets, data.weights);
  }
  summary.trend = Trend::of(data.targets, data.weights, summary.targets);
  summary.series = size_of(data.inputs);
  summary.shortest = summary.rows = total_rows(data.inputs);
  for (const SeriesView& series : data.inputs)
    summary.shortest = std::min(summary.shortest, series.rows());
  summary.weight = data.weights.empty() ? static_cast<double>(summary.rows) : 0;
  for_each_value(data.weights, {},
                 [&](double weight, Index, Index, Index) { summary.weight += weight; });
  if (options.physical_model) {
    const FittedESN blank{options};
    std::vector<Matrix> predictions;
    predictions.reserve(data.inputs.size());
    for (const SeriesView& series : data.inputs)
      predictions.push_back(blank.physical_prediction(series));
    check_batch(batch_of(predictions), "physical_model's result");
    summary.physical = Moments::of(batch_of(predictions), data.input_weights);
  }
  return summary;
}

void DataSummary::merge(const DataSummary& later) {
  inputs.merge(later.inputs);
  physical.merge(later.physical);
  targets.merge(later.targets);
  input_extremes.merge(later.input_extremes);
  target_extremes.merge(later.target_extremes);
  trend.merge(later.trend,
              static_cast<double>(later.rows) / static_cast<double>(rows + later.rows));
  series += later.series;
  shortest = std::min(shortest, later.shortest);
  rows += later.rows;
  weight += later.weight;
}

void DataSummary::screen(Index open_input_row, Index open_target_row) {
  refuse_outliers(input_extremes, "X", target_extremes, open_input_row);
  refuse_outliers(target_extremes, "y", input_extremes, open_target_row);
  input_extremes.accept();
  target_extremes.accept();
}

void DataSummary::check(const FittedESN& model) const {
  inputs.check(model.inputs);
  physical.check(model.physical_size);
  targets.check(model.outputs);
  const auto has = [](const Extremes& extremes, Index cols) {
    return extremes.columns.empty() || size_of(extremes.columns) == cols;
  };
  require(has(input_extremes, model.inputs) && has(target_extremes, model.outputs) &&
              trend.drift.size() == model.outputs && trend.growth.size() == model.outputs &&
              is_count(series) && is_count(rows) && weight >= 0,
          "the summary of the data does not fit the model");
}

CheckedData sample_of(const CheckedData& data, Index rows_before, Index all_rows) {
  constexpr Index windows = 8;
  constexpr Index window = 2000;
  CheckedData sample;
  std::vector<Index> sources;
  sample.schema = data.schema;
  // With the series laid end to end, the windows start at equal distances. A short series is taken
  // whole if it starts in one; a long one gives a stretch for each window that starts in it.
  const Index spacing = std::max(window, divide_up(all_rows, windows));
  for (Index series = 0, start = rows_before; series < size_of(data.inputs); ++series) {
    const Index rows = data.inputs[series].rows();
    if (spacing == window || rows <= window) {
      if (start % spacing < window) data.copy_stretch_to(sample, series, 0, rows);
    } else {
      for (Index first = round_up(start, spacing) - start; first < rows; first += spacing) {
        data.copy_stretch_to(sample, series, std::min(first, rows - window), window);
      }
    }
    sources.resize(sample.inputs.size(), series);
    start += rows;
  }
  if (data.context.size() > 0) {
    sample.context =
        Matrix::NullaryExpr(size_of(sources), data.context.cols(),
                            [&](Index row, Index col) { return data.context(sources[row], col); });
  }
  return sample;
}

}}
