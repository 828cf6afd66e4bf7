#include "echogate/model/grn_regressor.hpp"

#include <algorithm>
#include <numeric>

#include "core/fields.hpp"
#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/rare_events.hpp"
#include "core/scaler.hpp"
#include "nn/graph.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The model as its file holds it.
struct SavedRegressor {
  static constexpr auto kind = "GRNRegressor";
  GRNRegressorOptions options;
  Schema schema;
  Scaler inputs, context, targets;
  nn::History history;
  Value network;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("schema", schema);
    visit("inputs", inputs);
    visit("context", context);
    visit("targets", targets);
    visit("history", history);
    visit("network", network);
  }
};

void check_options(const GRNRegressorOptions& options) {
  options.training.check();
  require(options.validation_fraction >= 0 && options.validation_fraction < 1,
          "validation_fraction must be at least 0 and below 1, got ", options.validation_fraction);
}

/// `count` rows in the model's units, where `source(row)` says which of the data's each is.
template <class T, class Source>
MatrixOf<T> standardized(const SeriesView& data, const char* name, const Scaler& scaler,
                         Index count, const Source& source) {
  MatrixOf<T> rows = large_matrix<T>(count, data.cols(), "the standardised data");
  for (Index row = 0; row < count; ++row) {
    if (row % 4096 == 4095) check_interrupt();
    for (Index col = 0; col < rows.cols(); ++col) {
      const double z = scaler.apply(data(source(row), col), col);
      // Beyond this, the square in a norm or in the loss would overflow.
      require(std::abs(z) < std::sqrt(std::numeric_limits<T>::max()) / 16, name, " at row ",
              source(row), ", column ", col, " is too large for ", nn::dtype_name<T>,
              ": in the model's units it is ", z);
      rows(row, col) = static_cast<T>(z);
    }
  }
  return rows;
}

}  // namespace

struct GRNRegressor::Fit {
  Scaler inputs, context, targets;
  std::variant<std::shared_ptr<const nn::Layer<float>>, std::shared_ptr<const nn::Layer<double>>>
      network;
  nn::History history;
};

const nn::History& GRNRegressor::history() const { return fitted().history; }

Index GRNRegressor::input_size() const { return fitted().inputs.cols(); }

GRNRegressor& GRNRegressor::fit(const SeriesView& X, const SeriesView& y,
                                const std::optional<SeriesView>& context,
                                const nn::Progress& progress) {
  check_options(options_);
  const Team team(options_.n_threads);
  for (const auto& [data, name] :
       {std::pair(&X, "X"), {context ? &*context : nullptr, "context"}, {&y, "y"}}) {
    if (data == nullptr) continue;
    check_batch({*data}, name);
    check_same_rows({X}, {*data}, name);
  }
  Fit fit{Scaler::identity(X.cols()),
          Scaler::identity(context ? context->cols() : 0),
          Scaler::identity(y.cols()),
          {},
          {}};
  if (options_.standardize) {
    const Extremes inputs = Extremes::of({X});
    const Extremes targets = Extremes::of({y});
    refuse_outliers(inputs, "X", targets);
    if (context) {
      const Extremes extremes = Extremes::of({*context});
      refuse_outliers(extremes, "context", targets);
      fit.context = input_scaler(Moments::of({*context}), extremes);
    }
    refuse_outliers(targets, "y", inputs);
    fit.inputs = input_scaler(Moments::of({X}), inputs);
    fit.targets = Scaler::standardizing(Batch{y});
  }
  if (options_.dtype == Precision::float32) {
    train_network<float>(fit, X, y, context.value_or(SeriesView()), progress);
  } else {
    train_network<double>(fit, X, y, context.value_or(SeriesView()), progress);
  }
  fit_ = std::make_shared<const Fit>(std::move(fit));
  return *this;
}

template <class T>
void GRNRegressor::train_network(Fit& fit, const SeriesView& X, const SeriesView& y,
                                 const SeriesView& context, const nn::Progress& progress) const {
  Random random(resolve_seed(options_.random_state));
  const nn::GRNStackOptions stack{X.cols(),
                                  options_.hidden_size,
                                  y.cols() * options_.training.loss.predictions_per_target(),
                                  options_.n_blocks,
                                  options_.dropout,
                                  context.cols() > 0 ? std::optional(context.cols()) : std::nullopt,
                                  options_.norm};
  auto network = std::make_shared<nn::Layer<T>>(stack, random.seed());

  std::vector<Index> order(X.rows());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const auto examples = [&](Index first, Index count) -> nn::Examples<T> {
    const auto source = [&](Index row) { return order[first + row]; };
    return {standardized<T>(X, "X", fit.inputs, count, source),
            standardized<T>(y, "y", fit.targets, count, source),
            standardized<T>(context, "context", fit.context, count, source)};
  };
  const auto held_out =
      static_cast<Index>(options_.validation_fraction * static_cast<double>(X.rows()));
  fit.history = nn::train(*network, examples(held_out, X.rows() - held_out), examples(0, held_out),
                          options_.training, random, progress);
  fit.network = std::move(network);
}

Matrix GRNRegressor::predict(const SeriesView& X, const std::optional<SeriesView>& context) const {
  const Fit& fit = fitted();
  const Team team(options_.n_threads);
  check_batch({X}, "X", fit.inputs.cols());
  if (context) {
    require(fit.context.cols() > 0, "no context is expected, as fit had none, got one of ",
            context->cols(), " columns");
    check_batch({*context}, "context", fit.context.cols());
    check_same_rows({X}, {*context}, "context");
  } else {
    require(fit.context.cols() == 0, "expected a context of ", fit.context.cols(),
            " columns, as in fit, got none");
  }

  const Index levels = options_.training.loss.predictions_per_target();
  Matrix y = large_matrix(X.rows(), fit.targets.cols() * levels, "the predictions");
  const auto predict_rows = [&](const auto& network, Index first, Index count) {
    using T = typename decltype(network({}))::Scalar;
    const auto source = [&](Index row) { return first + row; };
    const nn::Examples<T> rows{
        standardized<T>(X, "X", fit.inputs, count, source),
        {},
        standardized<T>(context.value_or(SeriesView()), "context", fit.context, count, source)};
    MatrixOf<T> z = network(rows.x, rows.context_view());
    for (Index start = 0; levels > 1 && start < z.size(); start += levels) {
      std::sort(z.data() + start, z.data() + start + levels);
    }
    for (Index row = 0; row < count; ++row) {
      for (Index col = 0; col < z.cols(); ++col) {
        y(first + row, col) = fit.targets.undo(z(row, col), col / levels);
      }
    }
  };
  std::visit(
      [&](const auto& network) {
        const double work = 4.0 * X.rows() * network->graph().weight_count();
        parallel_blocks(X.rows(), 960, work,
                        [&](Index first, Index count) { predict_rows(*network, first, count); });
      },
      fit.network);
  return y;
}

const GRNRegressor::Fit& GRNRegressor::fitted() const {
  if (!fit_) fail<NotFittedError>("this GRNRegressor is not fitted yet: call fit first");
  return *fit_;
}

Value GRNRegressor::to_value() const {
  const Fit& fit = fitted();
  const Value network =
      std::visit([](const auto& layer) { return layer->to_value(); }, fit.network);
  return write_fields(
      SavedRegressor{options_, schema, fit.inputs, fit.context, fit.targets, fit.history, network});
}

GRNRegressor GRNRegressor::from_value(const Value& value) {
  const auto saved = echogate::from_value<SavedRegressor>(value);
  GRNRegressor model(saved.options);
  model.schema = saved.schema;
  Fit fit{saved.inputs, saved.context, saved.targets, {}, saved.history};
  check_options(model.options_);
  if (model.options_.dtype == Precision::float32) {
    model.load_network<float>(fit, saved.network);
  } else {
    model.load_network<double>(fit, saved.network);
  }
  model.schema.check(fit.inputs.cols(), fit.targets.cols());
  require(model.schema.context_names.empty() ||
              size_of(model.schema.context_names) == fit.context.cols(),
          "the column names do not fit the context");
  model.fit_ = std::make_shared<const Fit>(std::move(fit));
  return model;
}

template <class T>
void GRNRegressor::load_network(Fit& fit, const Value& value) const {
  auto network = std::make_shared<const nn::Layer<T>>(nn::Layer<T>::from_value(value));
  const Index levels = options_.training.loss.predictions_per_target();
  require(std::holds_alternative<nn::GRNStackOptions>(network->architecture()) &&
              !network->over_time() && network->output_size() % levels == 0,
          "the network does not fit the options");
  fit.inputs.check(network->input_size());
  fit.context.check(network->context_size());
  fit.targets.check(network->output_size() / levels);
  fit.network = std::move(network);
}

}}
