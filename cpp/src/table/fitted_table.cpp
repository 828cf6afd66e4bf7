#include "table/fitted_table.hpp"

#include <algorithm>
#include <numeric>

#include "core/memory.hpp"
#include "model/calibration.hpp"
#include "nn/graph.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

void check_arguments(const FittedTable& fit, const Table& X,
                     const std::optional<SeriesView>& context) {
  require(X.cols() == fit.input_size(), "X has ", X.cols(),
          " columns, but the model was fitted on ", fit.input_size());
  require(X.rows() > 0, "X is empty: it has shape (0, ", X.cols(), ")");
  if (!context) {
    require(fit.context.cols() == 0, "expected a context of ", fit.context.cols(),
            " columns, as in fit, got none");
    return;
  }
  require(fit.context.cols() > 0, "no context is expected, as fit had none, got one of ",
          context->cols(), " columns");
  check_batch({*context}, "context", fit.context.cols());
  require(context->rows() == X.rows(), "X has ", X.rows(), " rows, but context has ",
          context->rows());
}

/// The whole of X as numbers, for a model of release 0.1.
Matrix plain_numbers(const Table& X) {
  for (Index col = 0; col < X.cols(); ++col) {
    require(!X[col].categories, "column ", col, " must hold numbers, as it did in fit");
  }
  Matrix numbers = cells_of(X);
  check_batch({numbers}, "X");
  return numbers;
}

/// Codes X a block at a time on the team's threads, and calls `body(rows, first)` on each.
template <class T, class Body>
void for_each_coded_block(const FittedTable& fit, const FittedTable::Networks<T>& networks,
                          const Table& X, const std::optional<SeriesView>& context,
                          const Body& body) {
  const Team team(fit.options.n_threads);
  const TableEncoder encoder(fit.columns, X);
  const Matrix numbers = fit.columns.empty() ? plain_numbers(X) : Matrix();
  const double work = 4.0 * X.rows() * size_of(networks) * networks.front().graph().weight_count();
  parallel_blocks(X.rows(), 480, work, [&](Index first, Index count) {
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    body(nn::Examples<T>{fit.columns.empty() ? scaled_rows<T>(numbers, "X", fit.inputs, rows)
                                             : encoder.encode<T>(rows),
                         {},
                         scaled_rows<T>(context.value_or(SeriesView()), "context", fit.context,
                                        rows)},
         first);
  });
}

/// The same network, with the selection weights after its output.
template <class T>
nn::Layer<T> returning_weights(const nn::Layer<T>& network) {
  auto options = std::get<nn::TableNetworkOptions>(network.architecture());
  options.returns_weights = true;
  nn::Layer<T> twin(options, 0);
  twin.load_state_dict(network.state_dict());
  return twin;
}

template <class T>
FittedTable::Networks<T> restore_networks(const SavedTable& saved) {
  FittedTable::Networks<T> networks;
  networks.reserve(saved.networks.size());
  for (const Value& value : saved.networks) {
    const nn::Layer<T>& network = networks.emplace_back(nn::Layer<T>::from_value(value));
    const auto* table = std::get_if<nn::TableNetworkOptions>(&network.architecture());
    const bool reads_columns = table != nullptr && !table->returns_weights &&
                               network.input_size() == 2 * size_of(used_columns(saved.columns));
    const bool reads_inputs = std::holds_alternative<nn::GRNStackOptions>(network.architecture());
    require((saved.columns.empty() ? reads_inputs : reads_columns) && !network.over_time() &&
                network.output_size() == networks.front().output_size(),
            "the network does not fit the columns");
    saved.inputs.check(saved.columns.empty() ? network.input_size() : 0);
    saved.context.check(network.context_size());
  }
  require(!networks.empty(), "there is no network");
  return networks;
}

}  // namespace

void check_table_options(const TableOptions& options) {
  options.training.check();
  require(options.validation_fraction >= 0 && options.validation_fraction < 1,
          "validation_fraction must be at least 0 and below 1, got ", options.validation_fraction);
  for (const auto& [name, count] : {std::pair("n_bins", options.n_bins.value_or(1)),
                                    {"n_networks", options.n_networks.value_or(1)}}) {
    require(count >= 1 && count <= 10'000, name, " must be between 1 and 10000, got ", count);
  }
}

template <class T>
MatrixOf<T> scaled_rows(const SeriesView& data, const char* name, const Scaler& scaler,
                        const std::vector<Index>& rows) {
  MatrixOf<T> scaled = large_matrix<T>(size_of(rows), data.cols(), "the standardised data");
  for (Index row = 0; row < scaled.rows(); ++row) {
    if (row % 4096 == 4095) check_interrupt();
    for (Index col = 0; col < scaled.cols(); ++col) {
      const double z = scaler.apply(data(rows[row], col), col);
      // Beyond this, the square in a norm or in the loss would overflow.
      require(std::abs(z) < std::sqrt(std::numeric_limits<T>::max()) / 16, name, " at row ",
              rows[row], ", column ", col, " is too large for ", nn::dtype_name<T>,
              ": in the model's units it is ", z);
      scaled(row, col) = static_cast<T>(z);
    }
  }
  return scaled;
}

Index FittedTable::output_size() const {
  return std::visit([](const auto& all) { return all.front().output_size(); }, networks);
}

template <class T>
Matrix FittedTable::outputs(const nn::Examples<T>& rows) const {
  const auto& all = std::get<Networks<T>>(networks);
  Matrix sum = Matrix::Zero(rows.rows(), output_size());
  for (const nn::Layer<T>& network : all) {
    Matrix own = network(rows.x, rows.context_view()).template cast<double>();
    if (options.training.loss.kind == nn::LossKind::cross_entropy) own = softmax(std::move(own), 1);
    sum += own;
  }
  return sum / static_cast<double>(all.size());
}

Matrix FittedTable::predict(const Table& X, const std::optional<SeriesView>& given_context) const {
  check_arguments(*this, X, given_context);
  const Index levels = output_size() / targets.cols();
  const bool are_quantiles = options.training.loss.kind == nn::LossKind::quantile;
  Matrix y = large_matrix(X.rows(), output_size(), "the predictions");
  const auto predict_block = [&](const auto& rows, Index first) {
    Matrix z = outputs(rows);
    if (offsets.size() > 0) z.rowwise() += offsets.transpose();
    for (Index start = 0; are_quantiles && start < z.size(); start += levels) {
      std::sort(z.data() + start, z.data() + start + levels);
    }
    for (Index row = 0; row < z.rows(); ++row) {
      for (Index col = 0; col < z.cols(); ++col)
        y(first + row, col) = targets.undo(z(row, col), col / levels);
    }
  };
  std::visit(
      [&](const auto& all) { for_each_coded_block(*this, all, X, given_context, predict_block); },
      networks);
  return y;
}

Matrix FittedTable::selection_weights(const Table& X,
                                      const std::optional<SeriesView>& given_context) const {
  require(!columns.empty(),
          "this model was fitted by release 0.1, which selected no variables: fit it again");
  check_arguments(*this, X, given_context);
  const std::vector<Index> used = used_columns(columns);
  Matrix weights = large_zeros(X.rows(), X.cols(), "the selection weights");
  const auto add_weights = [&](const auto& all) {
    std::decay_t<decltype(all)> twins;
    twins.reserve(all.size());
    for (const auto& network : all) twins.push_back(returning_weights(network));
    for_each_coded_block(*this, twins, X, given_context, [&](const auto& rows, Index first) {
      for (const auto& twin : twins) {
        const auto both = twin(rows.x, rows.context_view());
        const auto own = both.rightCols(size_of(used));
        for (Index row = 0; row < own.rows(); ++row) {
          for (Index col = 0; col < own.cols(); ++col) {
            weights(first + row, used[col]) += own(row, col) / static_cast<double>(twins.size());
          }
        }
      }
    });
  };
  std::visit(add_weights, networks);
  return weights;
}

SavedTable SavedTable::of(const FittedTable& fit, const Schema& schema) {
  SavedTable saved{schema, fit.columns, fit.inputs,      fit.context, fit.targets,
                   {},     fit.offsets, fit.importances, fit.history};
  std::visit(
      [&](const auto& all) {
        for (const auto& network : all) saved.networks.push_back(network.to_value());
      },
      fit.networks);
  return saved;
}

FittedTable SavedTable::restore(const TableOptions& options) const {
  check_table_options(options);
  for (const ColumnEncoding& column : columns) column.check();
  FittedTable fit{columns, inputs, context, targets, {}, offsets, importances, history, options};
  if (options.dtype == Precision::float32) {
    fit.networks = restore_networks<float>(*this);
  } else {
    fit.networks = restore_networks<double>(*this);
  }
  const nn::Loss& loss = options.training.loss;
  const Index outputs = fit.output_size();
  const Index levels =
      loss.kind == nn::LossKind::cross_entropy ? outputs : loss.predictions_per_target();
  require(outputs % levels == 0 && (offsets.size() == 0 || offsets.size() == outputs) &&
              offsets.allFinite() && importances.size() == size_of(columns),
          "the network does not fit the options");
  targets.check(outputs / levels);
  return fit;
}

template Matrix FittedTable::outputs(const nn::Examples<float>&) const;
template Matrix FittedTable::outputs(const nn::Examples<double>&) const;
template MatrixOf<float> scaled_rows(const SeriesView&, const char*, const Scaler&,
                                     const std::vector<Index>&);
template MatrixOf<double> scaled_rows(const SeriesView&, const char*, const Scaler&,
                                      const std::vector<Index>&);

}}
