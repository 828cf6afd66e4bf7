#include "echogate/model/esn.hpp"

#include "core/parallel.hpp"
#include "model/fit_plan.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

ESN::ESN(Index res_size, ESNOptions options) : options_(std::move(options)) {
  options_.res_size = res_size;
}

ESN::ESN(FittedESN fitted)
    : options_(fitted.requested), fitted_(std::make_shared<const FittedESN>(std::move(fitted))) {}

const FittedESN& ESN::fitted() const {
  require<NotFittedError>(fitted_ != nullptr, "this ESN is not fitted yet: call fit first");
  return *fitted_;
}

ESN& ESN::fit(const TrainingData& data) {
  const Team team(options_.n_threads);
  fitted_ = std::make_shared<const FittedESN>(fit_model(options_, data));
  return *this;
}

ESN& ESN::partial_fit(const TrainingData& data, bool continues) {
  if (fitted_) fitted_->require_trainable("partial_fit");
  const Team team(options_.n_threads);
  fitted_ = std::make_shared<const FittedESN>(
      fit_further(fitted_ ? fitted_->requested : options_, fitted_.get(), data, continues));
  return *this;
}

const FitReport& ESN::report() const { return fitted().report; }

ESNOptions ESN::chosen_options() const {
  ESNOptions chosen = fitted().options;
  chosen.sensitivity_penalty = report().sensitivity_penalty;
  chosen.random_state = fitted().seed;
  return chosen;
}

Index ESN::state_size() const { return fitted().state_size(); }

const std::map<std::string, SparseMatrix>& ESN::weights(Index layer, Index member) const {
  return fitted().members.at(member).reservoir.weights().at(layer);
}

std::optional<Coefficients> ESN::coefficients() const {
  const FittedESN& model = fitted();
  if (!model.trained() || model.members.front().readout.head) return {};
  const Index features = model.columns().features;
  const auto members = static_cast<double>(model.members.size());
  Coefficients all{Matrix(model.outputs, features * size_of(model.members)),
                   Vector::Zero(model.outputs), model.members.front().readout.penalty};
  for (Index index = 0; index < size_of(model.members); ++index) {
    const LinearModel& linear = model.members[index].readout.linear;
    for (Index k = 0; k < model.outputs; ++k) {
      all.weights.row(k).segment(index * features, features) =
          linear.weights.row(k) * model.target_scaler.scale[k] / members;
      all.intercept[k] += model.target_scaler.undo(linear.intercept[k], k) / members;
    }
  }
  return all;
}

ESN ESN::with_penalty(double reg) const {
  const Team team(options_.n_threads);
  const auto* ridge = std::get_if<StandardRidge>(&fitted().options.readout);
  require(ridge != nullptr, "with_penalty needs a StandardRidge readout");
  fitted().require_trainable("with_penalty");
  FittedESN model = fitted();
  solve_again(model, StandardRidge(reg, ridge->fit_intercept));
  return ESN(std::move(model));
}

void ESN::save(const std::filesystem::path& path, bool trainable) const {
  write_model_file(path, trainable ? to_value() : fitted().untrainable().to_value());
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
  options_.physical_model = model.requested.physical_model = model.options.physical_model =
      physical_model;
  fitted_ = std::make_shared<const FittedESN>(std::move(model));
}

}}
