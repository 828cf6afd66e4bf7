#include "model/settings.hpp"
#include "readout/readout.hpp"
#include "reservoir/initializers/sampling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

bool is_left_open(const Several<OrAuto<double>>& values) {
  return values.size() == 1 && !values.front();
}

template <class T, class... Others>
constexpr bool is_one_of = (std::is_same_v<T, Others> || ...);

/// If the initializer's radius or scaling is empty, sets it to `values` and returns true.
bool fill(Initializer& initializer, const Several<double>& values) {
  return std::visit(
      [&](auto& chosen) {
        using Chosen = std::decay_t<decltype(chosen)>;
        if constexpr (is_one_of<Chosen, RandSparse, Orthogonal, SmallWorld, BlockDiagonal>) {
          if (chosen.radius) return false;
          chosen.radius = values.front();
          return true;
        } else if constexpr (is_one_of<Chosen, ScaledRand, WeightedInit>) {
          if (!is_left_open(chosen.scaling)) return false;
          chosen.scaling.assign(values.begin(), values.end());
          return true;
        } else {
          return false;
        }
      },
      initializer);
}

bool fill(Driver& driver, const Several<double>& leak) {
  auto* const rnn = std::get_if<RNN>(&driver);
  if (rnn == nullptr || !is_left_open(rnn->leaky_coefficient)) return false;
  rnn->leaky_coefficient = leak.front();
  return true;
}

template <class Item>
bool fill_each(Several<Item>& items, const Several<double>& values) {
  bool any = false;
  for (Item& item : items) any = fill(item, values) || any;
  return any;
}

template <class Item>
bool has_open(Several<Item> items) {
  return fill_each(items, 1.0);
}

}  // namespace

ESNOptions::ESNOptions() : feedback(ScaledRand{OrAuto<double>()}) {
  reservoir_driver = RNN{"tanh", OrAuto<double>()};
  reservoir = RandSparse{OrAuto<double>()};
  input_layer = bias = ScaledRand{OrAuto<double>()};
}

OpenSettings OpenSettings::of(const ESNOptions& options) {
  return {has_open(options.reservoir), has_open(options.input_layer), has_open(options.bias),
          has_open(options.reservoir_driver), options.feedback && has_open(*options.feedback)};
}

bool tunes(const ESNOptions& options) {
  const OpenSettings open = OpenSettings::of(options);
  const std::optional<StandardRidge> ridge = ridge_of(options.readout);
  return options.has_units() && options.tune.value_or(ridge && !ridge->reg && open.radius &&
                                                      open.input_scaling && open.bias_scaling);
}

ESNOptions with_settings(ESNOptions options, const Settings& settings) {
  require(!settings.input_scaling.empty(), "the settings lack the input scaling");
  fill_each(options.reservoir, settings.radius);
  fill_each(options.input_layer, settings.input_scaling);
  fill_each(options.bias, settings.bias_scaling);
  fill_each(options.reservoir_driver, settings.leak);
  if (options.feedback && fill_each(*options.feedback, settings.feedback_scaling) &&
      settings.feedback_scaling == 0)
    options.feedback.reset();
  return options;
}

void apply_settings(Reservoir::Weights& weights, const ESNOptions& options,
                    const Settings& settings) {
  for (Index layer = 0; layer < size_of(weights); ++layer) {
    const auto scale = [&](const char* name, const Several<Initializer>& slot,
                           const Several<double>& gains) {
      const auto found = weights[layer].find(name);
      if (found != weights[layer].end() && has_open<Initializer>(slot.pick(layer)))
        scale_columns(found->second, gains);
    };
    scale("W", options.reservoir, settings.radius);
    scale("W_in", options.input_layer, settings.input_scaling);
    scale("b", options.bias, settings.bias_scaling);
    if (options.feedback) scale("W_fb", *options.feedback, settings.feedback_scaling);
  }
}

}}
