#include "echogate/forecast/forecaster.hpp"

#include "core/parallel.hpp"
#include "fitted_forecaster.hpp"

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
  Matrix weights, sparse_weights;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("layers", layers);
    visit("weights", weights);
    visit("sparse_weights", sparse_weights);
  }
};

struct SavedForecaster {
  static constexpr auto kind = "Forecaster";
  FittedForecaster& model;
  std::vector<SavedMember> members = {};
  Value network = {};

  /// What files of release 0.1 hold in place of the recipe and the calibrations.
  bool is_first_release = false;
  Index season_length = 0;
  Calibration calibration = {};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", model.options);
    if (is_first_release) {
      visit("season_length", season_length);
      visit("calibration", calibration);
    } else {
      visit("recipe", model.recipe);
      visit("blend", model.blend);
      visit("spread_weights", model.spread_model.weights);
      visit("calibrations", model.calibrations);
    }
    visit("static_scaler", model.static_scaler);
    visit("members", members);
    visit("network", network);
    visit("network_scale", model.network_scale);
    visit("history", model.history);
    visit("labels", model.labels);
  }
};

bool has_shape(const Matrix& matrix, Index rows, Index cols) {
  return matrix.rows() == rows && matrix.cols() == cols && matrix.allFinite();
}

void check_bands(const FittedForecaster& model) {
  const Vector& weights = model.spread_model.weights;
  require(weights.size() == 0 || has_shape(weights, Shape::spread_term_count + 1, 1),
          "the spread's weights do not fit its terms");
  require(size_of(model.calibrations) == (model.recipe.revision == 1 ? 1 : kind_count),
          "the calibrations do not fit the kinds of series");
  for (const Calibration& calibration : model.calibrations) {
    calibration.check(model.options.horizon);
  }
}

void restore_readouts(FittedForecaster& model, SavedForecaster& saved) {
  const ForecasterOptions& options = model.options;
  const Index statics = model.static_scaler.cols();
  const Index features = Member::feature_count(options, statics);
  require(size_of(saved.members) == options.ensemble, "the members do not fit the ensemble");
  for (auto& [layers, weights, sparse_weights] : saved.members) {
    // The weights are in the file, so their size bounds what the options may have allocated.
    require(
        has_shape(weights, features, options.horizon) &&
            (sparse_weights.size() == 0 || has_shape(sparse_weights, features, options.horizon)),
        "a readout does not fit ", features, " features and a horizon of ", options.horizon);
    Member& member =
        model.members.emplace_back(options, statics, size_of(model.members), std::move(layers));
    member.weights = std::move(weights);
    member.sparse_weights = std::move(sparse_weights);
  }
  require(
      model.blend.size() == 0 || has_shape(model.blend, options.horizon, Origin::alternative_count),
      "the blend does not fit a horizon of ", options.horizon);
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
  require(!season_length || !season_length->empty(),
          "season_length is empty: give 1 for no season");
  for (const Index length : season_length.value_or(Several<Index>())) {
    require_count("season_length", length);
  }
  require_count("ensemble", ensemble);
  require(std::isfinite(reg) && reg > 0, "reg must be finite and positive, got ", reg);
  if (const auto network = readout.value_or(std::nullopt)) traits_of(*network);
}

Forecaster::Forecaster(Index horizon, std::optional<Several<Index>> season_length,
                       ForecasterOptions options)
    : options_(std::move(options)) {
  options_.horizon = horizon;
  options_.season_length = std::move(season_length);
}

const FittedForecaster& Forecaster::fitted() const {
  require<NotFittedError>(fitted_ != nullptr, "this Forecaster is not fitted yet: call fit first");
  return *fitted_;
}

const Panel& Forecaster::history() const { return fitted().panel; }

const std::vector<Index>& Forecaster::seasons() const { return fitted().recipe.seasons; }

Forecaster& Forecaster::fit(const Panel& panel) {
  const Team team(options_.n_threads);
  options_.check();
  panel.check();
  panel.check_times(options_.horizon);
  const auto model = std::make_shared<FittedForecaster>();
  model->options = options_;
  model->recipe = Recipe::choose(panel, options_.season_length.value_or(Several<Index>()));
  if (panel.statics.cols() > 0) model->static_scaler = Scaler::standardizing(Batch{panel.statics});
  train(*model, panel);
  model->history = History::of(ends_of(panel, model->recipe.memory(!panel.covariates.empty())));
  model->panel = model->history.panel(model->options.horizon);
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
  panel.check_times(model.options.horizon);
  if (model.recipe.revision == 1) return continue_series(model, panel, future);
  return continue_series(model, ends_of(panel, model.recipe.memory(!future.empty())), future);
}

Value Forecaster::to_value() const {
  const FittedForecaster& model = fitted();
  SavedForecaster saved{const_cast<FittedForecaster&>(model)};
  for (const Member& member : model.members)
    saved.members.push_back({member.layers(), member.weights, member.sparse_weights});
  if (model.network.head) saved.network = save_readout(model.network);
  return echogate::to_value(saved);
}

Forecaster Forecaster::from_value(const Value& value) {
  const auto model = std::make_shared<FittedForecaster>();
  SavedForecaster saved{*model};
  saved.is_first_release = !has_entry(value, "recipe");
  read_fields(value, saved);
  if (saved.is_first_release) {
    model->recipe = {1, {saved.season_length}};
    model->calibrations = {signed_calibration(saved.calibration)};
  }
  model->options.check();
  model->recipe.check();
  check_bands(*model);
  model->panel = model->history.panel(model->options.horizon);
  model->panel.check();
  model->panel.check_times(model->options.horizon);
  model->static_scaler.check(model->panel.statics.cols());
  restore_readouts(*model, saved);
  Forecaster forecaster(model->options);
  forecaster.fitted_ = model;
  return forecaster;
}

}}
