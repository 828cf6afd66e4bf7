#include "echogate/model/esn.hpp"

#include "core/parallel.hpp"
#include "model/training.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

ESN::ESN(Index res_size, ESNOptions options) : options_(std::move(options)) {
  options_.res_size = res_size;
}

ESN::ESN(FittedESN fitted)
    : options_(fitted.options), fitted_(std::make_shared<const FittedESN>(std::move(fitted))) {}

const FittedESN& ESN::fitted() const {
  require<NotFittedError>(fitted_ != nullptr, "this ESN is not fitted yet: call fit first");
  return *fitted_;
}

ESN& ESN::fit(const TrainingData& data) {
  const Team team(options_.n_threads);
  const TrainingData clean = checked(data);
  const DataSummary summary = summarize(options_, clean);
  FittedESN model = prepare(options_, summary, data.schema);
  check_washout(model, summary);
  learn(model, clean, false);
  stabilize(model, clean);
  require(model.members.front().readout.trained(),
          "there is no row to fit: after the washout, every target is NaN or has no weight");
  fitted_ = std::make_shared<const FittedESN>(std::move(model));
  return *this;
}

ESN& ESN::partial_fit(const TrainingData& data, bool continues) {
  const Team team(options_.n_threads);
  const ReadoutTraits traits = traits_of((fitted_ ? fitted_->options : options_).readout);
  require(traits.incremental, traits.kind,
          " cannot learn in parts: use fit, or StandardRidge, RLS or LMS");
  require(!continues || data.inputs.size() == 1, "only one series can be continued, got ",
          data.inputs.size());

  TrainingData clean = data;
  Matrix joined;
  if (fitted_ && continues && data.targets.empty() && fitted_->steps_seen > 0 &&
      fitted_->inputs == fitted_->outputs) {
    // The last row so far was only a target; now it is the first input.
    check_batch(data.inputs, "X", fitted_->inputs);
    const SeriesView& next = data.inputs.front();
    joined.resize(next.rows(), next.cols());
    joined << fitted_->last_target.transpose(), next.middle_rows(0, next.rows() - 1).to_matrix();
    clean.inputs = {joined};
    clean.targets = {next};
  }
  clean = checked(clean, fitted_.get());
  FittedESN model = fitted_ ? *fitted_ : prepare(options_, summarize(options_, clean), data.schema);
  learn(model, clean, continues);
  stabilize(model, clean);
  fitted_ = std::make_shared<const FittedESN>(std::move(model));
  return *this;
}

ESN ESN::with_penalty(double reg) const {
  const Team team(options_.n_threads);
  const auto* ridge = std::get_if<StandardRidge>(&fitted().options.readout);
  require(ridge != nullptr, "with_penalty needs a StandardRidge readout");
  FittedESN model = fitted();
  solve(model, StandardRidge(reg, ridge->fit_intercept));
  return ESN(std::move(model));
}

Value ESN::to_value() const { return fitted().to_value(); }

ESN ESN::from_value(const Value& value) { return ESN(FittedESN::from_value(value)); }

Stream ESN::stream(const Matrix& context) const {
  fitted();
  return Stream(fitted_, context);
}

void ESN::set_physical_model(const MatrixFunction& physical_model) {
  require(fitted().physical_size > 0, "this model was fitted without a physical_model");
  FittedESN model = fitted();
  options_.physical_model = model.options.physical_model = physical_model;
  fitted_ = std::make_shared<const FittedESN>(std::move(model));
}

}}
