#include "samples.hpp"

namespace samples {
namespace {

constexpr Index sequence_length = 5;

Batch cut_into_sequences(const Matrix& X) {
  Batch sequences;
  for (Index first = 0; first + sequence_length <= X.rows(); first += sequence_length) {
    sequences.push_back(X.middleRows(first, sequence_length));
  }
  return sequences;
}

Value saved_classifier(const Matrix& X, Pooling pooling) {
  ClassifierOptions options;
  options.res_size = 4;
  options.bidirectional = true;
  options.pooling = pooling;
  if (pooling == Pooling::mean) options.states_type = {ExtendedStates{}, Delays{}};
  options.dtype = Precision::float64;
  options.random_state = 0;
  const Batch sequences = cut_into_sequences(X);
  std::vector<Index> classes;
  for (const SeriesView& sequence : sequences) classes.push_back(sequence(0, 0) > 0 ? 1 : 0);
  return ESNClassifier(options).fit(sequences, classes).to_value();
}

Value saved_regressor(const Matrix& X, Precision dtype, nn::Norm norm) {
  GRNRegressorOptions options;
  options.hidden_size = options.embedding_size = 3;
  options.n_networks = 1;
  options.training.max_epochs = 2;
  options.norm = norm;
  options.dtype = dtype;
  options.random_state = 0;
  return GRNRegressor(options).fit(X, product_of_columns(X)).to_value();
}

/// Numbers with a gap, and categories.
Table mixed_table(const Matrix& X) {
  std::vector<double> numbers(X.rows());
  std::vector<std::string> signs(X.rows());
  for (Index row = 0; row < X.rows(); ++row) {
    numbers[row] = row % 10 == 0 ? NAN : X(row, 0);
    signs[row] = X(row, 1) > 0 ? "plus" : "minus";
  }
  return Table().add_numbers("number", numbers).add_categories("sign", signs);
}

Value saved_table_classifier(const Matrix& X) {
  GRNClassifierOptions options;
  options.hidden_size = options.embedding_size = 3;
  options.n_networks = 2;
  options.training.max_epochs = 2;
  options.random_state = 0;
  std::vector<Index> classes(X.rows());
  for (Index row = 0; row < X.rows(); ++row) classes[row] = row % 3;
  return GRNClassifier(options).fit(mixed_table(X), classes).to_value();
}

/// The CRC-32 of zlib, a byte at a time.
std::uint32_t crc32(std::string_view bytes) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      made[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) made[byte] = made[byte] / 2 ^ made[byte] % 2 * 0xedb88320;
    }
    return made;
  }();
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) crc = table[(crc ^ byte) & 255] ^ (crc >> 8);
  return ~crc;
}

GRNReadout small_grn_readout() {
  GRNReadout grn;
  grn.hidden_size = 4;
  grn.n_folds = 2;
  grn.n_components = 2;
  grn.max_epochs = 40;
  grn.learning_rate = 0.05;
  return grn;
}

/// Of three series. If `informed`, with dates, covariates, a static one and a network.
Value saved_forecaster(bool informed) {
  const Matrix values = noise(14, 3).array() + 5;
  const Matrix covariates = noise(14, 2, 1);
  const Vector days = 86'400 * Vector::LinSpaced(16, 0, 15);
  Panel panel{{values.col(0), values.col(1), values.col(2)}};
  ForecasterOptions options;
  options.res_size = 3;
  options.random_state = 0;
  if (informed) {
    panel.covariates.assign(3, covariates);
    panel.times.assign(3, days);
    panel.statics = noise(3, 1, 2);
    options.readout = std::optional(small_grn_readout());
  }
  return Forecaster(2, 4, options).fit(panel).to_value();
}

/// A ring of two points, each a tile.
Value saved_tiles(const Matrix& X) {
  TiledOptions options;
  options.tile = OrAuto<Index>(1);
  options.halo = OrAuto<Index>(0);
  options.shared = false;
  options.tune = false;
  options.random_state = 0;
  return TiledESN(4, options).fit(X).to_value();
}

/// The upper ends of the 80% intervals, with the first rows of X as any future covariates.
Matrix forecast_with(const Forecaster& model, const Matrix& X) {
  const Panel& history = model.history();
  const Batch future(history.covariates.size(), X.topRows(2));
  const auto [lower, upper] = model.predict(future).interval(0.8);
  return upper;
}

}  // namespace

Matrix noise(Index rows, Index cols, std::uint64_t seed) {
  Random random(seed);
  Matrix values(rows, cols);
  for (double& value : flat(values)) value = random.symmetric();
  return values;
}

Matrix product_of_columns(const Matrix& X) { return X.leftCols(1).cwiseProduct(X.rightCols(1)); }

ESNOptions seeded(Index res_size) {
  ESNOptions options;
  options.res_size = res_size;
  options.tune = false;  // it has its own test, and is slow under the sanitizers
  options.random_state = 0;
  return options;
}

std::map<std::string, ESNOptions> esn_variants(Index res_size) {
  std::map<std::string, Driver> drivers{
      {"rnn", RNN{"tanh", 0.5}}, {"mrnn", MRNN{}}, {"es2n", ES2N{}}, {"euler", EulerSN{}}};
  for (const char* name : names_of(GRUVariant{})) {
    GRU gru;
    gru.variant = from_value<GRUVariant>(Value::of(std::string(name)));
    drivers[join("gru_", name)] = gru;
  }

  std::map<std::string, ESNOptions> variants;
  const auto add = [&](const std::string& name) -> ESNOptions& {
    return variants[name] = seeded(res_size);
  };
  for (const auto& [name, driver] : drivers) add(name).reservoir_driver = driver;
  add("deep").res_size = {res_size, 3};
  add("feedback").feedback = ScaledRand{0.1};
  add("ensemble").ensemble = 2;
  add("rls").readout = RLS(0.99);
  add("lms").readout = LMS();
  add("nlat").states_type = {NLAT1{}, NLAT2{}, NLAT3{}, SquaredStates{}};
  ESNOptions& nvar = add("nvar");
  nvar.res_size = 0;
  nvar.states_type = {ExtendedStates{}, Delays{1, 2}, Polynomial{2}};
  add("grn_readout").readout = small_grn_readout();

  for (auto [name, options] : std::map(variants)) {
    options.dtype = Precision::float32;
    variants[name + "_float32"] = options;
  }
  return variants;
}

ESN fitted_esn(const ESNOptions& options) {
  const Matrix X = noise(400, 2);
  return ESN(options).fit(X, product_of_columns(X));
}

std::map<std::string, Value> saved_models() {
  std::map<std::string, Value> saved;
  for (const auto& [name, options] : esn_variants(4)) saved[name] = fitted_esn(options).to_value();
  const Matrix X = noise(100, 2);
  saved["classifier"] = saved_classifier(X, Pooling::mean);
  saved["dilated_classifier"] = saved_classifier(X, Pooling::thresholds);
  saved["regressor"] = saved_regressor(X, Precision::float64, nn::Norm::batch);
  saved["regressor_float32"] = saved_regressor(X, Precision::float32, nn::Norm::layer);
  saved["table_classifier_float32"] = saved_table_classifier(X);
  saved["forecaster"] = saved_forecaster(false);
  saved["informed_forecaster_float32"] = saved_forecaster(true);
  saved["layer"] = GatedResidualNetwork<double>({2, 3, 4}, 0).to_value();
  saved["layer_glu"] = GLU<double>({2}, 0).to_value();
  saved["tiles"] = saved_tiles(X);
  return saved;
}

Matrix predict_with(const Value& saved, const Matrix& X) {
  const auto& kind = saved.at("kind").as<std::string>();
  if (kind == "ESN") return restore<ESN>(saved).predict(X);
  if (kind == "TiledESN") return restore<TiledESN>(saved).predict(X);
  if (kind == "ESNClassifier") {
    return restore<ESNClassifier>(saved).predict_proba(cut_into_sequences(X));
  }
  if (kind == "Forecaster") return forecast_with(restore<Forecaster>(saved), X);
  if (kind == "GRNRegressor") return restore<GRNRegressor>(saved).predict(X);
  if (kind == "GRNClassifier") return restore<GRNClassifier>(saved).predict_proba(mixed_table(X));
  return restore<nn::Layer<double>>(saved)(X);
}

std::string framed(std::string_view body, std::uint32_t version) {
  std::string file = "ECHOGATE" + bytes_of(version) + bytes_of<std::uint64_t>(body.size());
  file += body;
  return file + bytes_of(crc32(file));
}

}  // namespace samples
