#include "tiles/tile_selection.hpp"

#include <numeric>

#include "model/fit_plan.hpp"
#include "model/settings.hpp"
#include "model/solving.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr Index pilot_units = 400;
constexpr Index pilot_rows = 6000;
constexpr Index sample_tiles = 8;
constexpr double negligible = 1e-4;  // of a one-step error, in deviations
constexpr double fitted_share = 0.8;
constexpr double model_radius = 0.1;  // more memory than a few steps unsettles the coupled loop

/// For each position along an axis, the mean square of the scaled field's change from there to
/// `lag` points on, around the end.
Vector squared_changes(const Patch& scaled, const Grid& grid, Index axis, Index lag) {
  const Index size = grid.sizes[axis];
  const Index spacing = std::accumulate(grid.sizes.begin() + axis + 1, grid.sizes.end(),
                                        grid.variables.value_or(1), std::multiplies<>());
  Vector sums = Vector::Zero(size);
  double count = 0;
  for (const Matrix& record : scaled.records) {
    for (Index row = 0; row < record.rows(); row += 1 + (record.rows() / 200)) {
      for (Index col = 0; col < record.cols(); ++col) {
        const Index at = col / spacing % size;
        sums[at] += std::pow(
            record(row, col + ((((at + lag) % size) - at) * spacing)) - record(row, col), 2);
      }
      count += static_cast<double>(record.cols());
    }
  }
  return sums * static_cast<double>(size) / count;
}

/// Whether the step from the last point to the first is like the steps on either side of it. Walls
/// that hold both ends at one value make it far smaller, and unrelated ends far larger.
bool looks_periodic(const Vector& changes) {
  const Index seam = changes.size() - 1;
  if (seam < 2) return false;
  const auto oddness = [&](Index at) {
    const double beside = (changes[(at + seam) % (seam + 1)] + changes[(at + 1) % (seam + 1)]) / 2;
    return std::abs(std::log((changes[at] + 1e-30) / (beside + 1e-30)));
  };
  double usual = 0;  // by chance, which is much in a short record
  for (Index at = 1; at < seam - 1; ++at) usual += oddness(at) / static_cast<double>(seam - 2);
  return oddness(seam) <= std::max(0.4, 5 * usual) &&
         changes[0] + changes[seam - 1] >= changes.mean() / 2;
}

/// The layout, with the widest halo that will be tried where that is open.
TileLayout widest_layout(const TiledOptions& options, const Grid& grid, const Patch& scaled) {
  const Index axes = size_of(grid.sizes);
  options.tile.check_count("tile", axes, "axes of the grid");
  options.halo.check_count("halo", axes, "axes of the grid");
  options.periodic.check_count("periodic", axes, "axes of the grid");
  TileLayout layout{grid, {}, {}, {}, options.shared.value_or(true)};
  // On several axes the inputs soon outgrow the units, so a tile has at most nine values.
  const auto widest_side = static_cast<Index>(std::pow(
      9.5 / static_cast<double>(grid.variables.value_or(1)), 1 / static_cast<double>(axes)));
  for (Index axis = 0; axis < axes; ++axis) {
    // A tile reaches to where the correlation falls to a half, at which the change is 1.
    const Index size = grid.sizes[axis];
    const Index largest = std::min(size / 8, axes == 1 ? 16 : widest_side);
    Index tile = 1;
    while (!options.tile.pick(axis) && tile < largest &&
           squared_changes(scaled, grid, axis, tile).head(size - tile).mean() < 1)
      ++tile;
    layout.tile.push_back(options.tile.pick(axis).value_or(tile));
    layout.halo.push_back(options.halo.pick(axis).value_or(size / 2));
    layout.periodic.push_back(options.periodic.pick(axis).value_or(
        looks_periodic(squared_changes(scaled, grid, axis, 1))));
  }
  return layout;
}

/// Settings that do not depend on the number of inputs.
struct TileCandidate {
  Index halo = 0;       ///< Along the axes where it is open.
  double taper = 0.4;   ///< The width, in halos, of the bell by which far inputs are heard less.
  double input = 0.15;  ///< The root of the sum of the inputs' squared scalings.
  double error = std::numeric_limits<double>::infinity();
};

/// Small models of one tile, fitted on the first four fifths of some strips.
///
/// They have no memory. With any, a halo that is too narrow would do well for one step by
/// extrapolating in time, and then fail in closed loop.
class TilePilot {
 public:
  TilePilot(const TiledOptions& options, const FieldSurvey& survey, TileLayout widest)
      : requested_(options), survey_(survey), widest_(std::move(widest)) {}

  TileLayout layout_of(const TileCandidate& candidate) const {
    TileLayout layout = widest_;
    for (Index axis = 0; axis < size_of(layout.halo); ++axis) {
      if (!requested_.halo.pick(axis))
        layout.halo[axis] = std::min(layout.halo[axis], candidate.halo);
    }
    return layout;
  }

  Settings settings_of(const TileCandidate& candidate, const Tiling& tiling, double radius) const {
    if (!requested_.has_units()) return {};
    const Vector gains = (-(tiling.distances() / candidate.taper).array().square() / 2).exp();
    Settings settings{radius, candidate.input / std::sqrt(tiling.inputs()), 1, 1};
    if (requested_.res_size.size() == 1 || requested_.wiring == Wiring::parallel) {
      const Vector scaling = candidate.input * gains.normalized();
      settings.input_scaling.assign(scaling.begin(), scaling.end());
    }
    return settings;
  }

  /// The scaled values that these tiles read.
  Patch read(const Tiling& tiling, const std::vector<Index>& tiles) const {
    const std::vector<Index> columns = tiling.columns_read_by(tiles);
    return survey_.source.read(columns, pilot_rows)
        .scaled(scaler_of_columns(survey_.pooled, columns));
  }

  /// Empty if the records are too short.
  std::optional<ESN> fit(const TileCandidate& candidate, const Patch& patch,
                         const std::vector<Index>& tiles) const {
    const Tiling tiling(layout_of(candidate));
    const Index rows = size_of(tiles) * total_rows(batch_of(patch.records));
    const Strips strips(patch, tiling, tiles, divide_up(rows, pilot_rows), fitted_share);
    FittedESN model = blank(settings_of(candidate, tiling, 0), tiling);
    accumulate_part(model, strips.data(), 0);
    if (model.report.rows < 20) return {};
    RidgeProblems(model).solve(0, nullptr);
    return ESN(std::move(model));
  }

  /// For each tile, the mean absolute error in the last fifth of the records.
  Vector errors(const ESN& pilot, const TileCandidate& candidate, const Patch& patch,
                const std::vector<Index>& tiles) const {
    Patch last{patch.columns, {}};
    std::vector<Index> counts;
    for (const Matrix& record : patch.records) {
      const Index count = counts.emplace_back(
          std::lround((1 - fitted_share) * static_cast<double>(record.rows() - 1)));
      last.records.emplace_back(
          record.bottomRows(std::min(record.rows(), count + 1 + survey_.washout)));
    }
    const Tiling tiling(layout_of(candidate));
    Vector errors = Vector::Zero(size_of(tiles));
    parallel_blocks(size_of(tiles), 16, 1e9, [&](Index first, Index count) {
      const Strips strips(last, tiling, {tiles.begin() + first, tiles.begin() + first + count}, 1);
      const Matrix outputs = pilot.predict(strips.data().inputs);
      for (Index series = 0, end = 0; series < size_of(strips.data().targets); ++series) {
        const Matrix truth =
            strips.data().targets[series].to_matrix().bottomRows(counts[series % size_of(counts)]);
        end += strips.data().targets[series].rows();
        errors[first + (series / size_of(counts))] +=
            (outputs.middleRows(end - truth.rows(), truth.rows()) - truth).cwiseAbs().sum();
      }
    });
    return errors / std::max(std::accumulate(counts.begin(), counts.end(), 0.0) *
                                 static_cast<double>(tiling.outputs()),
                             1.0);
  }

 private:
  FittedESN blank(const Settings& settings, const Tiling& tiling) const {
    ESNOptions options = with_settings(tile_options(requested_), settings);
    options.readout = StandardRidge();
    options.guard = false;
    const Index units = std::accumulate(options.res_size.begin(), options.res_size.end(), Index{0});
    try {
      ESNOptions smaller = options;
      for (Index& size : smaller.res_size)
        size = divide_up(size * std::min(pilot_units, units), std::max<Index>(units, 1));
      return blank_tile(smaller, tiling, survey_.washout, survey_.seed);
    } catch (const std::invalid_argument&) {  // a ready matrix has the model's own size
      return blank_tile(options, tiling, survey_.washout, survey_.seed);
    }
  }

  const TiledOptions& requested_;
  const FieldSurvey& survey_;
  TileLayout widest_;
};

/// A few tiles that see as little as possible of the edges, which may only seem to be periodic.
std::vector<Index> inner_sample(TileLayout layout) {
  layout.shared = true;
  layout.periodic.assign(layout.periodic.size(), false);
  while (true) {
    const Tiling tiling(layout);
    const std::vector<Index> inner = tiling.groups().front();
    if (size_of(inner) >= std::min(sample_tiles, tiling.tiles()))
      return spread_among(inner, sample_tiles);
    for (Index& halo : layout.halo) halo = 3 * halo / 4;
  }
}

/// A search that changes one thing at a time, and keeps the change if the error falls.
class TileSearch {
 public:
  /// `widest` has the widest halo that will be tried.
  TileSearch(const TilePilot& pilot, const TileCandidate& widest) : pilot_(pilot) {
    const Tiling tiling(pilot.layout_of(widest));
    tiles_ = inner_sample(tiling.layout());
    patch_ = pilot.read(tiling, tiles_);
  }

  TileCandidate best;
  Index tried = 0;

  /// Returns whether one of them beat the best, after its error was raised by `handicap`.
  bool try_all(std::vector<TileCandidate> candidates, double handicap) {
    parallel_for(size_of(candidates), 1e9, [&](Index index) {
      TileCandidate& candidate = candidates[index];
      try {
        const std::optional<ESN> model = pilot_.fit(candidate, patch_, tiles_);
        if (model) candidate.error = pilot_.errors(*model, candidate, patch_, tiles_).mean();
      } catch (const NumericalError&) {
        candidate.error = std::numeric_limits<double>::infinity();
      }
    });
    tried += size_of(candidates);
    double bar = best.error / handicap;
    for (const TileCandidate& candidate : candidates) {
      if (candidate.error < bar) bar = (best = candidate).error;
    }
    return bar == best.error;
  }

  /// Tries the best with one of its settings multiplied by each factor, and goes on while it gains.
  void vary(double TileCandidate::* setting, double factor) {
    const auto times = [&](double by) {
      TileCandidate candidate = best;
      candidate.*setting *= by;
      return candidate;
    };
    const double before = best.*setting;
    if (!try_all({times(1 / factor), times(factor)}, 1.03)) return;
    const double onward = best.*setting / before;
    try_all({times(onward), times(onward * onward)}, 1.03);
  }

  const Patch& patch() const { return patch_; }
  const std::vector<Index>& tiles() const { return tiles_; }

 private:
  const TilePilot& pilot_;
  std::vector<Index> tiles_;
  Patch patch_;
};

/// The halos worth trying, in rising order: up to eight tiles wide, while the inputs stay few.
std::vector<TileCandidate> halo_ladder(const TilePilot& pilot, const TileLayout& widest) {
  constexpr Index most_inputs = 400;
  const Index tile = *std::max_element(widest.tile.begin(), widest.tile.end());
  std::vector<TileCandidate> ladder;
  for (Index halo = 1; halo <= 8 * std::max<Index>(tile, 2);
       halo += std::max<Index>(1, 2 * halo / 5)) {
    if (2 * halo < tile && 4 * halo < *std::max_element(widest.halo.begin(), widest.halo.end()))
      continue;
    const TileLayout layout = pilot.layout_of({halo});
    if (!ladder.empty() && (layout.halo == pilot.layout_of(ladder.back()).halo ||
                            Tiling(layout).inputs() > most_inputs))
      break;
    ladder.push_back(
        {halo, 0.35 + (0.3 / static_cast<double>(std::max<Index>(
                                 1, *std::max_element(layout.halo.begin(), layout.halo.end()))))});
  }
  return ladder;
}

/// The first axis that was guessed to be periodic, but across whose seam a shared pilot predicts
/// far worse than anywhere else. Only that shows a seam where neighbours are hardly correlated.
std::optional<Index> false_wrap(const TiledOptions& options, TileLayout layout,
                                const Vector& errors) {
  layout.shared = true;
  const std::vector<Index> judged = Tiling(layout).groups().front();
  for (Index axis = 0; axis < size_of(layout.periodic); ++axis) {
    if (options.periodic.pick(axis) || !layout.periodic[axis]) continue;
    TileLayout cut = layout;
    cut.periodic[axis] = false;
    const std::vector<Index> inner = Tiling(cut).groups().front();
    std::vector<Index> seam;
    std::set_difference(judged.begin(), judged.end(), inner.begin(), inner.end(),
                        std::back_inserter(seam));
    if (inner.size() > 1 && !seam.empty() &&
        errors(seam).maxCoeff() > negligible + (2 * errors(inner).maxCoeff()))
      return axis;
  }
  return {};
}

/// Whether one readout serves the tiles about as well as their own would. It is judged on the three
/// that a shared pilot predicts worst.
bool is_homogeneous(const TilePilot& pilot, const TileSearch& search, const Vector& all_errors) {
  const Tiling tiling(pilot.layout_of(search.best));
  const std::vector<Index> tiles = tiling.groups().front();
  if (tiles.size() == 1) return true;
  Vector errors = all_errors(tiles);
  std::vector<Index> worst(std::min<Index>(3, errors.size()));
  for (Index& tile : worst) {
    Index at = 0;
    errors.maxCoeff(&at);
    errors[at] = -1;
    tile = tiles[at];
  }
  // They join the pool, or a pattern that has stayed in one place would pass for a law of its own.
  std::vector<Index> pool = worst;
  for (const Index tile : spread_among(tiles, sample_tiles - size_of(worst))) {
    if (std::find(pool.begin(), pool.end(), tile) == pool.end()) pool.push_back(tile);
  }
  const Patch patch = pilot.read(tiling, pool);
  const std::optional<ESN> shared = pilot.fit(search.best, patch, pool);
  if (!shared) return true;
  errors = pilot.errors(*shared, search.best, patch, worst);
  std::vector<char> gains(worst.size());
  parallel_for(size_of(worst), 1e9, [&](Index index) {
    const std::optional<ESN> own = pilot.fit(search.best, patch, {worst[index]});
    gains[index] = static_cast<char>(
        own && negligible + pilot.errors(*own, search.best, patch, {worst[index]})[0] <
                   0.7 * errors[index]);
  });
  return std::count(gains.begin(), gains.end(), 1) == 0;
}

}  // namespace

TileChoice choose_tiles(const TiledOptions& options, const FieldSurvey& survey) {
  const Patch recent = survey.recent.scaled(survey.pooled);
  const TileLayout widest = widest_layout(options, survey.source.grid, recent);
  const TilePilot pilot(options, survey, widest);
  const std::vector<TileCandidate> ladder = halo_ladder(pilot, widest);
  const bool tuned = tunes(tile_options(options));
  const auto choice_of = [&](const TileCandidate& candidate, Index tried) {
    const Tiling tiling(pilot.layout_of(candidate));
    return TileChoice{tiling.layout(), pilot.settings_of(candidate, tiling, model_radius), tried};
  };
  if (ladder.size() == 1 && !tuned && options.shared) return choice_of(ladder.front(), 0);

  TileSearch search(pilot, ladder.back());
  search.best = ladder[ladder.size() / 3];  // in case the records are too short to judge
  for (Index next = 0; next < size_of(ladder) && (ladder.size() > 1 || tuned); next += 2) {
    if (!search.try_all(
            {ladder.begin() + next, ladder.begin() + std::min(next + 2, size_of(ladder))}, 1))
      break;
  }
  if (tuned && OpenSettings::of(tile_options(options)).input_scaling) {
    search.vary(&TileCandidate::input, 1.8);
    search.vary(&TileCandidate::taper, 1.3);
  }
  TileChoice choice = choice_of(search.best, search.tried);
  const std::optional<ESN> shared = pilot.fit(search.best, search.patch(), search.tiles());
  if (!shared) return choice;
  const Vector errors =
      pilot.errors(*shared, search.best, recent, Tiling(choice.layout).all_tiles());
  if (const std::optional<Index> axis = false_wrap(options, choice.layout, errors)) {
    TiledOptions cut = options;
    cut.periodic.assign(choice.layout.periodic.size(), {});
    for (Index k = 0; k < size_of(cut.periodic); ++k)
      cut.periodic[k] = k == *axis ? false : options.periodic.pick(k);
    return choose_tiles(cut, survey);
  }
  if (!options.shared) choice.layout.shared = is_homogeneous(pilot, search, errors);
  return choice;
}

}}
