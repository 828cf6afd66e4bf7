#include <algorithm>
#include <set>

#include "model/fit_plan.hpp"
#include "model/pilot.hpp"
#include "model/relevance.hpp"
#include "model/selection.hpp"
#include "model/settings.hpp"
#include "model/training_rows.hpp"

// Chooses settings in rounds: small pilots rank some openings, and then neighbours of the best;
// larger ones decide among the few best. The rounds do not depend on the threads or on the time.

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Settings that do not depend on the number of columns: `input` and `feedback` are the scalings
/// of a single column, to be divided by the root of their count.
struct Candidate {
  double radius, input, bias, leak, feedback = 0;
  Index family = 0;        ///< The opening that it comes from.
  bool selective = false;  ///< Whether the inputs are weighted by their relevance.
};

/// Where a search for a closed loop begins: from nearly no memory, for a whole state that is seen
/// exactly, to long memory, which filters noise and recovers what is not seen.
constexpr std::array<Candidate, 15> loop_openings{{
    {0.33, 0.38, 1.3, 1},
    {0.14, 0.72, 2.0, 1},
    {0.05, 0.12, 0.7, 1},
    {0.15, 1.5, 2.5, 1},
    {0.52, 0.94, 1.1, 0.85},
    {0.84, 0.31, 2.4, 0.74},
    {0.28, 1.1, 0.56, 0.7},
    {0.08, 0.25, 0.47, 0.6},
    {0.58, 0.44, 0.73, 0.5},
    {0.24, 0.56, 1.5, 0.4},
    {0.05, 0.48, 0.45, 0.35},
    {0.19, 0.19, 0.62, 0.28},
    {1.05, 0.68, 2.6, 0.26},
    {0.1, 0.12, 0.8, 0.2},
    {0.8, 0.16, 0.45, 0.75},
}};

/// The same for a driven fit: fast and slow, nearly linear and not, without feedback and with it.
constexpr std::array<Candidate, 15> driven_openings{{
    {0.92, 0.03, 0.7, 1},
    {0.95, 0.05, 0.4, 0.4},
    {0.5, 0.4, 0.6, 1},
    {0.9, 0.3, 0.6, 0.15},
    {0.3, 1.0, 1.0, 1},
    {0.55, 0.014, 0.3, 1, 0.1},
    {0.1, 0.01, 0.5, 0.75, 0.14},
    {0.3, 0.06, 0.3, 0.2, 0.26},
    {0.24, 0.2, 0.16, 0.13, 0.15},
    {0.42, 0.19, 0.5, 0.22, 0.07},
    {0.72, 0.34, 0.2, 1, 0.05},
    {0.55, 0.17, 0.12, 0.5, 0.015},
    {0.26, 0.02, 0.43, 0.4, 0.02},
    {0.57, 0.05, 0.6, 0.4, 0.08},
    {0.84, 0.15, 0.66, 1, 0.025},
}};

/// A random neighbour.
Candidate varied(Candidate candidate, Random& random) {
  const auto factor = [&](double spread) { return std::exp(spread * random.symmetric()); };
  candidate.radius = std::clamp(candidate.radius + (0.15 * random.symmetric()), 0.02, 1.2);
  candidate.input *= factor(0.6);
  candidate.bias *= factor(0.5);
  candidate.leak = std::min(1.0, candidate.leak * factor(0.4));
  candidate.feedback *= factor(0.9);
  return candidate;
}

/// Three digits, so that the settings read well and can be typed in again.
double rounded(double value) {
  if (!(value > 0)) return 0;
  const double power = std::pow(10, 2 - std::floor(std::log10(value)));
  return std::round(value * power) / power;
}

/// Turns candidates into settings for one model, leaving alone what was given.
class SettingsSpace {
 public:
  SettingsSpace(const ESNOptions& requested, const FittedESN& blank, const CheckedData& sample,
                bool driven)
      : open_(OpenSettings::of(requested)) {
    const DataSummary& data = blank.summary();
    open_.feedback_scaling =
        open_.feedback_scaling &&
        std::all_of(sample.targets.begin(), sample.targets.end(), can_feed_back);
    sizes_ = Vector::Ones(blank.first_feedback_col());
    for (Index col = 0; col < blank.inputs; ++col)
      sizes_[col] = size_in_drive(blank, data.inputs, col);
    for (Index k = 0; k < blank.outputs; ++k) {
      const double size =
          requested.standardize ? 1 : std::hypot(data.targets.mean[k], data.targets.deviation[k]);
      feedback_size_ = std::hypot(feedback_size_, size);
    }
    const bool all_layers_hear_inputs =
        requested.res_size.size() == 1 || requested.wiring == Wiring::parallel;
    if (driven && open_.input_scaling && blank.inputs > 1 && all_layers_hear_inputs) {
      gains_ = Vector::Ones(sizes_.size());
      gains_.head(blank.inputs) = relevance_gains(blank, sample);
    }
  }

  /// Whether some inputs seem to matter much less than others.
  bool can_be_selective() const { return gains_.size() > 0 && gains_.minCoeff() < 0.2; }

  Settings settings_of(const Candidate& candidate) const {
    Settings settings;
    if (open_.radius) settings.radius = rounded(candidate.radius);
    if (open_.bias_scaling) settings.bias_scaling = rounded(candidate.bias);
    if (open_.leak) settings.leak = rounded(candidate.leak);
    if (open_.feedback_scaling && feedback_size_ > 0)
      settings.feedback_scaling = rounded(candidate.feedback / feedback_size_);
    if (!open_.input_scaling || sizes_.isZero(0)) return settings;
    const Vector gains = candidate.selective ? gains_ : Vector::Ones(1);
    const double drive =
        candidate.selective ? gains.cwiseProduct(sizes_).stableNorm() : sizes_.stableNorm();
    settings.input_scaling.clear();
    for (const double gain : gains)
      settings.input_scaling.push_back(rounded(candidate.input * gain / drive));
    return settings;
  }

 private:
  /// The root mean square of a column as the reservoir gets it.
  static double size_in_drive(const FittedESN& model, const Moments& moments, Index col) {
    return std::hypot(model.drive_scaler.apply(moments.mean[col], col),
                      moments.deviation[col] / model.drive_scaler.scale[col]);
  }

  OpenSettings open_;
  Vector sizes_;
  Vector gains_;
  double feedback_size_ = 0;
};

bool are_same(const Settings& a, const Settings& b) {
  return a.radius == b.radius && a.input_scaling == b.input_scaling &&
         a.bias_scaling == b.bias_scaling && a.leak == b.leak &&
         a.feedback_scaling == b.feedback_scaling;
}

struct Entrant {
  Candidate candidate;
  Outcome outcome;
};

/// Evaluates those `entrants` that are not among the `ranking` yet, and ranks all, the best first.
void enter(std::vector<Entrant>& ranking, const std::vector<Entrant>& entrants,
           const Pilot& pilot) {
  const Index known = size_of(ranking);
  for (const Entrant& entrant : entrants) {
    const auto is_same = [&](const Entrant& other) {
      return are_same(other.outcome.settings, entrant.outcome.settings);
    };
    if (std::none_of(ranking.begin(), ranking.end(), is_same)) ranking.push_back(entrant);
  }
  parallel_for(size_of(ranking) - known, pilot.work(), [&](Index index) {
    Outcome& outcome = ranking[known + index].outcome;
    outcome = pilot.evaluate(outcome.settings);
  });
  std::stable_sort(ranking.begin(), ranking.end(), [](const Entrant& a, const Entrant& b) {
    return a.outcome.loss < b.outcome.loss;
  });
}

/// A small pilot lacks memory, and ranks high whatever makes up for that, such as feedback or a
/// slow leak. So the finalists differ: the untuned settings, the best without feedback, and then
/// the best of each family.
void put_alternatives_first(std::vector<Entrant>& ranking, const Entrant& untuned) {
  std::set<Index> seen;
  std::vector<Entrant> leaders;
  std::vector<Entrant> others;
  for (const Entrant& entrant : ranking)
    (seen.insert(entrant.candidate.family).second ? leaders : others).push_back(entrant);
  ranking = std::move(leaders);
  ranking.insert(ranking.end(), others.begin(), others.end());
  const auto best_without = std::find_if(
      ranking.begin(), ranking.end(),
      [](const Entrant& entrant) { return entrant.outcome.settings.feedback_scaling == 0; });
  std::rotate(ranking.begin(), best_without, best_without + 1);
  ranking.insert(ranking.begin(), untuned);
}

/// The best that holds among `best` and some stiff settings, under strong penalties on sensitivity.
/// Strong inputs saturate the units, which bounds a loop that nothing else does.
Outcome steadied(const Outcome& best, const SettingsSpace& space, const Pilot& pilot) {
  std::vector<Outcome> tries{{best.settings, 0, 1e-5}, {best.settings, 0, 1e-3}};
  for (const Candidate& stiff :
       {Candidate{0.9, 1, 1, 0.1}, {0.9, 2, 1.5, 0.2}, {0.7, 1.5, 1, 0.6}}) {
    for (const double noise : {2e-3, 2e-2}) tries.push_back({space.settings_of(stiff), 0, noise});
  }
  parallel_for(size_of(tries), pilot.work(), [&](Index index) {
    tries[index] = pilot.evaluate(tries[index].settings, tries[index].sensitivity_penalty);
  });
  // On noisy data a loop may rightly come to rest, so there it is not worth much accuracy.
  const double limit =
      best.one_step_error < 0.01 ? std::numeric_limits<double>::infinity() : best.loss + 1;
  const Outcome* chosen = &best;
  for (const Outcome& tried : tries) {
    if (tried.is_sound && tried.loss < limit && (chosen == &best || tried.loss < chosen->loss))
      chosen = &tried;
  }
  return *chosen;
}

/// The best of many candidates looks better than it is, the more so on few rows. So a driven fit
/// leaves the untuned settings only for a gain that is clear, and is seen on most stretches. Within
/// a hundredth of a deviation it stays too, since they are the safer ones away from the data.
bool is_clear_gain(const Outcome& best, const Outcome& untuned) {
  if (!std::isfinite(untuned.loss)) return true;
  if (untuned.scores.error() < 0.01) return false;
  double wins = 0;
  for (Index index = 0; index < size_of(best.scores.stretches); ++index)
    wins += best.scores.stretches[index] <= untuned.scores.stretches[index] ? 1 : 0;
  const double gain = untuned.loss - best.loss;
  return gain > 0.01 + (2 / std::sqrt(static_cast<double>(best.scores.rows))) &&
         (wins >= 0.6 * static_cast<double>(best.scores.stretches.size()) || gain > 0.5);
}

/// Each series from a little before its first fitted row to its last one. Pilots hold rows out by
/// their place, so a long end with no targets or no weight would leave them nothing to judge by.
CheckedData without_unfitted_ends(const CheckedData& data, Index washout) {
  CheckedData trimmed;
  trimmed.schema = data.schema;
  for (Index series = 0; series < size_of(data.inputs); ++series) {
    const auto is_fitted = [&](Index row) {
      return (data.weights.empty() || data.weights[series](row, 0) > 0) &&
             !data.targets[series].middle_rows(row, 1).to_matrix().hasNaN();
    };
    Index first = 0;
    Index end = data.inputs[series].rows();
    while (first < end && !is_fitted(first)) ++first;
    while (first < end && !is_fitted(end - 1)) --end;
    if (first == end) continue;
    first = std::max<Index>(0, first - std::max<Index>(washout, 200));
    data.copy_stretch_to(trimmed, series, first, end - first);
  }
  return trimmed;
}

FitReport select_in_rounds(const ESNOptions& requested, const FittedESN& blank,
                           const CheckedData& sample, const std::optional<LoopWiring>& wiring) {
  const Pilot pilot(requested, blank, sample, wiring,
                    {std::max<Index>(100, 4 * blank.inputs), /*starts=*/8, /*horizon=*/200, false});
  if (!pilot.can_validate()) return {};

  const SettingsSpace space(requested, blank, sample, !wiring);
  const auto entrant = [&](const Candidate& candidate) {
    return Entrant{candidate, {space.settings_of(candidate)}};
  };
  const Entrant untuned{{0.8, 0.12, 0.6, 1}, {}};
  std::vector<Entrant> entrants{untuned};
  for (Candidate candidate : wiring ? loop_openings : driven_openings) {
    candidate.family = size_of(entrants);
    entrants.push_back(entrant(candidate));
    candidate.selective = space.can_be_selective();
    entrants.push_back(entrant(candidate));
  }
  std::vector<Entrant> ranking;
  enter(ranking, entrants, pilot);
  Random random(blank.seed);
  // Few rows cannot tell neighbours apart.
  const Index rounds = total_rows(sample.inputs) < 400 ? 0 : (wiring ? 1 : 2);
  for (Index round = 0; round < rounds; ++round) {
    entrants.clear();
    for (const Index rank : {0, 0, 0, 1, 1, 2})
      entrants.push_back(
          entrant(varied(ranking[std::min(rank, size_of(ranking) - 1)].candidate, random)));
    enter(ranking, entrants, pilot);
  }

  FitReport report;
  report.candidates = size_of(ranking);
  const Pilot larger(
      requested, blank, sample, wiring,
      {std::max<Index>(300, 10 * blank.inputs), /*starts=*/wiring ? 16 : 8, /*horizon=*/500, true});
  if (larger.units() > pilot.units()) {
    std::vector<Entrant> waiting = std::exchange(ranking, {});
    if (!wiring) put_alternatives_first(waiting, untuned);
    // Further finalists get their turn only while the best closed loop is not sound.
    const Index group = wiring ? 2 : (total_rows(sample.inputs) <= 8000 ? 6 : 4);
    for (Index first = 0; first < std::min(4 * group, size_of(waiting)); first += group) {
      enter(ranking,
            {waiting.begin() + first, waiting.begin() + std::min(first + group, size_of(waiting))},
            larger);
      if (ranking.front().outcome.is_sound) break;
    }
  }
  const auto is_untuned = [&](const Entrant& other) {
    return are_same(other.outcome.settings, untuned.outcome.settings);
  };
  Outcome best = ranking.front().outcome;
  if (!best.is_sound && best.one_step_error < 0.05 && !requested.sensitivity_penalty &&
      ridge_of(requested.readout))
    best = steadied(best, space, larger);
  if (std::isfinite(best.loss) &&
      (wiring ||
       is_clear_gain(best, std::find_if(ranking.begin(), ranking.end(), is_untuned)->outcome))) {
    report.settings = best.settings;
    report.sensitivity_penalty = best.sensitivity_penalty;
  }
  return report;
}

/// Settings that suit `count` outputs spread among many suit the rest too. Feedback would need them
/// all, and so is not tried.
FitReport select_on_some_outputs(ESNOptions requested, const FittedESN& blank, CheckedData sample,
                                 Index count) {
  std::vector<Matrix> targets;
  targets.reserve(sample.targets.size());
  for (const SeriesView& series : sample.targets) {
    targets.emplace_back(Matrix::NullaryExpr(series.rows(), count, [&](Index row, Index k) {
      return series(row, k * series.cols() / count);
    }));
  }
  sample.targets = batch_of(targets);
  requested.feedback.reset();
  DataSummary summary = blank.summary();
  summary.targets = Moments::of(sample.targets, sample.weights);
  summary.trend = Trend::of(sample.targets, sample.weights, summary.targets);
  summary.target_extremes = {};
  return select_in_rounds(
      requested, blank_model(with_settings(requested, {}), summary, {}, blank.seed), sample, {});
}

}  // namespace

FitReport select_settings(const ESNOptions& requested, const FittedESN& blank,
                          const CheckedData& whole_sample) {
  constexpr Index many_outputs = 256;
  const CheckedData sample = without_unfitted_ends(whole_sample, blank.washout);
  if (sample.inputs.empty()) return {};
  const std::optional<LoopWiring> wiring = next_row_wiring(blank, sample);
  const bool needs_all =
      wiring || (requested.feedback && !OpenSettings::of(requested).feedback_scaling);
  return blank.outputs > many_outputs && !needs_all
             ? select_on_some_outputs(requested, blank, sample, /*count=*/32)
             : select_in_rounds(requested, blank, sample, wiring);
}

}}
