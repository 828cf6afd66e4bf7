#include "echogate/forecast/forecaster.hpp"

#include "core/parallel.hpp"
#include "fitted_forecaster.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template Value to_value(const ForecasterOptions&);
template ForecasterOptions from_value(const Value&);

namespace {

void require_count(const char* name, Index count) {
  constexpr Index most = 100'000'000;
  require(count >= 1 && count <= most, name, " must be from 1 to ", most, ", got ", count);
}

struct SavedMember {
  Reservoir::Weights layers;
  Matrix weights;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("layers", layers);
    visit("weights", weights);
  }
};

struct SavedForecaster {
  static constexpr auto kind = "Forecaster";
  FittedForecaster& model;
  std::vector<SavedMember> members = {};
  Value network = {};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", model.options);
    visit("season_length", model.season_length);
    visit("static_scaler", model.static_scaler);
    visit("members", members);
    visit("network", network);
    visit("network_scale", model.network_scale);
    visit("calibration", model.calibration);
    visit("history", model.history);
    visit("labels", model.labels);
  }
};

void restore_readouts(FittedForecaster& model, SavedForecaster& saved) {
  const ForecasterOptions& options = model.options;
  const Index statics = model.static_scaler.cols();
  const Index features = Member::feature_count(options, statics);
  require(size_of(saved.members) == options.ensemble, "the members do not fit the ensemble");
  for (auto& [layers, weights] : saved.members) {
    // The weights are in the file, so their size bounds what the options may have allocated.
    require(weights.rows() == features && weights.cols() == options.horizon && weights.allFinite(),
            "a readout does not fit ", features, " features and a horizon of ", options.horizon);
    model.members.emplace_back(options, statics, size_of(model.members), std::move(layers))
        .weights = std::move(weights);
  }
  if (saved.network.type() == Value::Type::none) return;
  model.network = load_readout(saved.network, GRNReadout(), {features, options.horizon});
  require(model.network_scale.size() == options.horizon && model.network_scale.allFinite() &&
              model.network.head && model.network.context_size() == statics,
          "the network does not fit the horizon and the static covariates");
}

}  // namespace

ForecasterOptions::ForecasterOptions() {
  res_size = 64;
  reservoir_driver = RNN{"tanh", 0.4};
  reservoir = RandSparse{0.95};
  input_layer = ScaledRand{1.0};
  bias = ScaledRand{0.3};
  states_type = StandardStates{};
}

void ForecasterOptions::check() const {
  refuse_unused_options(*this, ForecasterOptions{});
  require_count("horizon", horizon);
  require_count("season_length", season_length.value_or(1));
  require_count("ensemble", ensemble);
  require(std::isfinite(reg) && reg > 0, "reg must be finite and positive, got ", reg);
  if (const auto network = readout.value_or(std::nullopt)) traits_of(*network);
}

Forecaster::Forecaster(Index horizon, std::optional<Index> season_length, ForecasterOptions options)
    : options_(std::move(options)) {
  options_.horizon = horizon;
  options_.season_length = season_length;
}

const FittedForecaster& Forecaster::fitted() const {
  require<NotFittedError>(fitted_ != nullptr, "this Forecaster is not fitted yet: call fit first");
  return *fitted_;
}

const Panel& Forecaster::history() const { return fitted().panel; }

Index Forecaster::season_length() const { return fitted().season_length; }

Forecaster& Forecaster::fit(const Panel& panel) {
  const Team team(options_.n_threads);
  options_.check();
  panel.check();
  const auto model = std::make_shared<FittedForecaster>();
  model->options = options_;
  model->season_length =
      options_.season_length ? *options_.season_length : find_season_length(panel.series);
  if (panel.statics.cols() > 0) model->static_scaler = Scaler::standardizing(Batch{panel.statics});
  train(*model, panel);
  model->history =
      History::of(panel, window_length(model->season_length, !panel.covariates.empty()));
  model->panel = model->history.panel();
  fitted_ = model;
  return *this;
}

Forecast Forecaster::predict_from(const Panel& panel, const Batch& future) const {
  const Team team(options_.n_threads);
  const FittedForecaster& model = fitted();
  panel.check();
  require(panel.covariate_count() == model.panel.covariate_count(), "the fit had ",
          model.panel.covariate_count(), " covariates, but this history has ",
          panel.covariate_count());
  require(panel.statics.cols() == model.static_scaler.cols(), "the fit had ",
          model.static_scaler.cols(), " static covariates, but this history has ",
          panel.statics.cols());
  panel.check_future(future, model.options.horizon);
  return continue_series(model, panel, future);
}

Value Forecaster::to_value() const {
  const FittedForecaster& model = fitted();
  SavedForecaster saved{const_cast<FittedForecaster&>(model)};
  for (const Member& member : model.members)
    saved.members.push_back({member.layers(), member.weights});
  if (model.network.head) saved.network = save_readout(model.network);
  return echogate::to_value(saved);
}

Forecaster Forecaster::from_value(const Value& value) {
  const auto model = std::make_shared<FittedForecaster>();
  SavedForecaster saved{*model};
  read_fields(value, saved);
  model->options.check();
  require_count("season_length", model->season_length);
  model->calibration.check(model->options.horizon);
  model->panel = model->history.panel();
  model->panel.check();
  model->static_scaler.check(model->panel.statics.cols());
  restore_readouts(*model, saved);
  Forecaster forecaster(model->options);
  forecaster.fitted_ = model;
  return forecaster;
}

}}
