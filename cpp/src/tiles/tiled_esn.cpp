#include "echogate/model/tiled_esn.hpp"

#include "model/lyapunov.hpp"
#include "tiles/tile_fit.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Loops of `steps` steps, after each prime or else after the training data.
std::vector<Loop> loops_after(const FittedTiles& model, const Batch& primes, Index steps) {
  require(steps >= 0, "the number of steps must not be negative, got ", steps);
  check_field(primes, "prime", model.tiling.layout().grid);
  require(
      !primes.empty() || model.state.size() > 0,
      "this model was fitted on many records, so there is no one record to continue: give a prime");
  std::vector<Loop> loops;
  for (const SeriesView& prime : primes) loops.push_back({prime, prime.rows() - 1, steps});
  if (primes.empty())
    loops.push_back(
        {SeriesView(model.last_row).transposed(), 0, steps, {}, {}, model.state.data()});
  return loops;
}

}  // namespace

TiledOptions::TiledOptions()
    : ReservoirOptions(static_cast<const ReservoirOptions&>(ESNOptions())) {
  res_size = 1000;
}

TiledESN::TiledESN(Index res_size, TiledOptions options) : options_(std::move(options)) {
  options_.res_size = res_size;
}

TiledESN::TiledESN(FittedTiles fitted)
    : options_(fitted.requested), fitted_(std::make_shared<const FittedTiles>(std::move(fitted))) {}

const FittedTiles& TiledESN::fitted() const {
  require<NotFittedError>(fitted_ != nullptr, "this TiledESN is not fitted yet: call fit first");
  return *fitted_;
}

const TileLayout& TiledESN::layout() const { return fitted().tiling.layout(); }

const FitReport& TiledESN::report() const { return fitted().report; }

TiledESN& TiledESN::fit(const Batch& fields, const Grid& grid) {
  const Team team(options_.n_threads);
  require(!fields.empty(), "the field is empty: it holds no records");
  Grid shape = grid;
  if (shape.sizes.empty())
    shape.sizes = fields.front().cols() / std::max<Index>(1, grid.variables.value_or(1));
  check_field(fields, "the field", shape);
  fitted_ =
      std::make_shared<const FittedTiles>(fit_tiles(options_, FieldSource::of(fields, shape)));
  return *this;
}

Matrix TiledESN::predict(const Batch& fields, bool from_zero) const {
  const Team team(options_.n_threads);
  const FittedTiles& model = fitted();
  check_field(fields, "the field", layout().grid);
  std::vector<Loop> loops;
  for (const SeriesView& record : fields) {
    loops.push_back({record, 0, record.rows()});
    if (!from_zero && model.state.size() > 0) loops.back().state = model.state.data();
  }
  return outputs_of(model.as_loop(), {}, loops);
}

Matrix TiledESN::generate(Index steps, const Batch& primes) const {
  const Team team(options_.n_threads);
  const FittedTiles& model = fitted();
  return outputs_of(model.as_loop(), LoopWiring::all(model.columns()),
                    loops_after(model, primes, steps));
}

Vector TiledESN::lyapunov_spectrum(const SpectrumOptions& options, const Batch& prime) const {
  const Team team(options_.n_threads);
  FittedTiles model = fitted();
  model.tile = in_double_precision(model.tile);
  return lyapunov_spectrum_of(model.as_loop(), LoopWiring::all(model.columns()),
                              loops_after(model, prime, options.n_steps), options);
}

Value TiledESN::to_value() const { return fitted().to_value(); }

TiledESN TiledESN::from_value(const Value& value) {
  return TiledESN(FittedTiles::from_value(value));
}

}}
