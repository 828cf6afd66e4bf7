// From raw data to a model that is ready to learn.

#include "model/training.hpp"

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

void check_options(const ESNOptions& options) {
  require(options.washout.value_or(0) >= 0, "washout must not be negative, got ",
          options.washout.value_or(0));
  require_not_negative("noise", options.noise);
  require(options.ensemble >= 1, "ensemble must be at least 1, got ", options.ensemble);
  refuse_unused_options(options, ESNOptions{});
  require(options.has_units() || options.noise == 0, "noise needs a reservoir, but res_size is 0");
  require(options.has_units() || options.ensemble == 1,
          "ensemble needs a reservoir, but res_size is 0");
}

Index automatic_washout(const DataSummary& summary) {
  if (summary.series == 1) return std::min<Index>(100, summary.shortest / 5);
  // Predictions for short series are mostly start-up, so the readout has to learn it.
  return summary.shortest < 500 ? 0 : 100;
}

void append(Scaler& scaler, const Scaler& more) {
  scaler.offset = (Vector(scaler.cols() + more.cols()) << scaler.offset, more.offset).finished();
  scaler.scale = (Vector(scaler.offset.size()) << scaler.scale, more.scale).finished();
}

/// A linear readout gives the same outputs at any scale, so targets are always scaled, which
/// keeps their squares in range. They are centred only if an intercept can take that back.
Scaler target_scaler_for(Moments moments, bool centre) {
  if (!centre) {
    moments.deviation = moments.deviation.binaryExpr(
        moments.mean, [](double a, double b) { return std::hypot(a, b); });
    moments.mean.setZero();
  }
  return Scaler::standardizing(moments);
}

}  // namespace

void DataSummary::merge(const DataSummary& other) {
  inputs.merge(other.inputs);
  physical.merge(other.physical);
  targets.merge(other.targets);
  series += other.series;
  shortest = std::min(shortest, other.shortest);
}

TrainingData checked(TrainingData data, const FittedESN* model) {
  check_batch(data.inputs, "X", model != nullptr ? model->inputs : -1);
  if (!data.weights.empty()) check_weights(data);
  if (data.targets.empty()) {
    require(model == nullptr || model->inputs == model->outputs, "y is missing");
    spell_out_next_rows(data);
  } else {
    check_same_rows(data.inputs, data.targets, "y");
    check_batch(data.targets, "y", model != nullptr ? model->outputs : -1, Gaps::allowed);
  }
  if (data.context.size() > 0) {
    require(data.context.rows() == size_of(data.inputs), "context needs a row for each of the ",
            data.inputs.size(), " series, got ", data.context.rows());
    check_batch({data.context}, "context");
  }
  return data;
}

DataSummary summarize(const ESNOptions& options, const TrainingData& data) {
  DataSummary summary{Moments::of(data.inputs),
                      {},
                      Moments::of(data.targets),
                      size_of(data.inputs),
                      data.inputs.front().rows()};
  for (const SeriesView& series : data.inputs)
    summary.shortest = std::min(summary.shortest, series.rows());
  if (options.standardize) {
    refuse_outliers(data.inputs, summary.inputs, "X");
    refuse_outliers(data.targets, summary.targets, "y");
  }
  if (options.physical_model) {
    const FittedESN blank{options};
    std::vector<Matrix> predictions;
    predictions.reserve(data.inputs.size());
    for (const SeriesView& series : data.inputs)
      predictions.push_back(blank.physical_prediction(series));
    check_batch(batch_of(predictions), "physical_model's result");
    summary.physical = Moments::of(batch_of(predictions));
  }
  return summary;
}

FittedESN prepare(const ESNOptions& options, const DataSummary& summary, const Schema& schema) {
  check_options(options);
  const ReadoutTraits traits = traits_of(options.readout);
  FittedESN model{options, schema, summary.inputs.mean.size(), summary.targets.mean.size(),
                  summary.physical.mean.size()};
  schema.check(model.inputs, model.outputs);
  model.washout = options.washout.value_or(automatic_washout(summary));
  model.seed = static_cast<Index>(resolve_seed(options.random_state));

  model.drive_scaler = Scaler::identity(model.drive_size());
  if (options.standardize) {
    model.drive_scaler = Scaler::standardizing(summary.inputs);
    if (options.physical_model) append(model.drive_scaler, Scaler::standardizing(summary.physical));
    if (options.feedback) append(model.drive_scaler, Scaler::standardizing(summary.targets));
  }
  model.target_scaler =
      target_scaler_for(summary.targets, options.standardize && traits.fit_intercept);

  const Index inputs = model.inputs + model.physical_size;
  const Columns columns{Layout(options, inputs).features.count, model.outputs};
  if (!std::holds_alternative<LMS>(options.readout)) {
    require_room_to_solve(columns, options.ensemble,
                          model.inputs > summary.shortest ? " (is X transposed?)" : "");
  }

  Random random(model.seed);
  for (Index member = 0; member < options.ensemble; ++member) {
    Reservoir::Weights weights = Reservoir::draw(
        options, inputs, random.split(), options.feedback.value_or(Zeros{}), model.feedback_size());
    model.members.push_back(
        {Reservoir(options, inputs, std::move(weights), model.feedback_size()), {}});
  }
  model.state = Vector::Zero(model.state_size());
  model.last_target = model.target_scaler.offset;
  return model;
}

void check_washout(const FittedESN& model, const DataSummary& summary) {
  const char* const hint = model.inputs > model.washout ? "; is X transposed?" : "";
  require(model.washout < summary.shortest, "washout is ", model.washout,
          ", but a series has only ", summary.shortest, " rows to fit", hint);
}

}}
