#include "echogate/readout/rls.hpp"

#include "echogate/readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

void RLS::check() const {
  require(forgetting > 0 && forgetting <= 1, "forgetting must be in (0, 1], got ", forgetting);
  require(std::isfinite(reg) && reg > 0, "RLS needs a positive reg, got ", reg);
}

void RLS::train(FittedReadout& fitted, const TrainingSet& data) const {
  if (fitted.summaries.empty()) {
    fitted.summaries.emplace_back(data.columns).raise_penalty_to(reg);
    fitted.linear = LinearModel::zero(data.columns);
  }
  // The weights after the last row are all that is wanted, so each row enters at once with the
  // weight that it would have by then. Those that would have none are skipped.
  const auto faded = [&](Index steps) {
    const double weight = std::pow(forgetting, static_cast<double>(steps));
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
  solve(fitted);
}

void RLS::learn_one(FittedReadout& fitted, Vector& row) const {
  require(!fitted.summaries.empty(), "this RLS readout has lost its summary");
  fitted.summaries.front().add_one(row, forgetting);
  solve(fitted);
}

void RLS::solve(FittedReadout& fitted) const {
  LeastSquares& summary = fitted.summaries.front();
  // Topping up costs as much as many rows, so it is done rarely and by a large step.
  if (summary.penalty() < reg * 1e-9) summary.raise_penalty_to(reg * 1e-7);
  summary.solve(fitted.linear);
  fitted.penalty = summary.penalty();
}

}}
