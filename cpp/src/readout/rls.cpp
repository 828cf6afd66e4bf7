#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

void solve(const RLS& rls, FittedReadout& fitted) {
  LeastSquares& summary = fitted.summaries.front();
  // Topping up costs as much as many rows, so it is done rarely and by a large step.
  if (summary.penalty() < rls.reg * 1e-9) summary.raise_penalty_to(rls.reg * 1e-7);
  summary.solve(fitted.linear);
  fitted.penalty = summary.penalty();
}

}  // namespace

ReadoutTraits traits_of(const RLS& rls) {
  require(rls.forgetting > 0 && rls.forgetting <= 1, "forgetting must be in (0, 1], got ",
          rls.forgetting);
  require(std::isfinite(rls.reg) && rls.reg > 0, "RLS needs a positive reg, got ", rls.reg);
  return {RLS::kind, rls.fit_intercept, /*needs_order=*/rls.forgetting < 1};
}

void train(const RLS& rls, FittedReadout& fitted, const TrainingSet& data) {
  if (fitted.summaries.empty()) {
    fitted.summaries.emplace_back(data.columns).raise_penalty_to(rls.reg);
    fitted.linear = LinearModel::zero(data.columns);
  }
  // The weights after the last row are all that is wanted, so each row enters at once with the
  // weight that it would have by then. Those that would have none are skipped.
  const auto faded = [&](Index steps) {
    const double weight = std::pow(rls.forgetting, static_cast<double>(steps));
    return weight < 1e-100 ? 0 : weight;
  };
  fitted.summaries.front().reweight(faded(data.rows));
  ParallelSummaries summaries(std::move(fitted.summaries), data.rows);
  Index later_rows = data.rows;
  data.for_each([&](const Samples& samples) {
    std::vector<Samples::Entry> entries;
    for (Samples::Entry entry : samples.entries) {
      entry.weight *= faded(--later_rows);
      if (entry.weight > 0) entries.push_back(entry);
    }
    summaries.add(samples.table, entries);
    return true;
  });
  fitted.summaries = summaries.finish();
  solve(rls, fitted);
}

void learn_one(const RLS& rls, FittedReadout& fitted, Vector& row) {
  require(!fitted.summaries.empty(), "this RLS readout has lost its summary");
  fitted.summaries.front().add_one(row, rls.forgetting);
  solve(rls, fitted);
}

}}
