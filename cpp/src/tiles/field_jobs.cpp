#include "tiles/field_jobs.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "model/fit_plan.hpp"
#include "model/loop_trials.hpp"
#include "model/solving.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

Value run_job(const ReadJob& /*job*/, const Patch& patch) { return to_value(patch.records); }

Value run_job(const SummarizeJob& job, const Patch& patch) {
  const Batch records = batch_of(patch.records);
  check_field(records, "the field", job.grid, patch.columns);
  const Index variables = job.grid.variables.value_or(1);
  Batch points;
  for (Index first = 0; first < size_of(patch.columns); first += variables) {
    for (const Matrix& record : patch.records)
      points.emplace_back(record.middleCols(first, variables));
  }
  const Moments moments = Moments::of(records);
  return to_value(
      SummarizeJob::Result{{moments, Trend::of(records, {}, moments)}, Extremes::of(points)});
}

TrainJob::Solutions solve_tile(FittedESN& model, const CheckedData& data,
                               const std::vector<double>& ratios) {
  constexpr double strongest = 0.1;  // deviations
  FittedReadout& readout = model.members.front().readout;
  require(!readout.summaries.empty(), "the field has no row to fit after its washout of ",
          model.washout, " steps");
  if (model.data) model.data->weight = static_cast<double>(model.report.rows);
  RidgeProblems problems(model);
  TrainJob::Solutions solutions{
      {}, {}, {}, readout.penalty, readout.validation_error, model.report.rows};
  for (const double ratio : ratios) {
    solutions.noise.push_back(model.options.sensitivity_penalty.value_or(
        std::min(ratio * readout.validation_error.value_or(0), strongest)));
  }
  if (solutions.noise.back() > 0) {
    // In a closed loop the halo is predicted too, so every input is disturbed.
    readout.sensitivity = sensitivity_of(model, LoopWiring::all(model.inputs), data).front();
  }
  TrainingRows rows(model, data, 0, false);
  const bool guarded = wants_guard(model.options);
  for (const double& noise : solutions.noise) {
    model.options.guard = guarded && &noise == &solutions.noise.back();
    problems.solve(noise, &rows);
    solutions.readouts.push_back(readout.linear);
  }
  solutions.guard = std::move(readout.guard);
  if (solutions.guard) solutions.guard->witnesses = {};
  return solutions;
}

Value run_job(const TrainJob& job, const Patch& patch) {
  FittedESN model = FittedESN::from_value(job.model);
  const Strips strips(patch.scaled(job.scaler), Tiling(job.layout), job.tiles, job.stride);
  accumulate_part(model, strips.data(), job.tiles.front() * size_of(patch.records));
  if (job.noise_ratios.empty()) return model.to_value();
  return to_value(solve_tile(model, strips.data(), job.noise_ratios));
}

}  // namespace

Value run_field_job(const FieldRequest& request, std::vector<Matrix> records) {
  const Patch patch{request.columns, std::move(records)};
  return std::visit([&](const auto& job) { return run_job(job, patch); }, request.job);
}

FieldSource FieldSource::of(const Batch& records, const Grid& grid) {
  const auto run_one = [&records](const FieldRequest& request) {
    std::vector<Matrix> parts;
    for (const SeriesView& record : records) {
      const Index rows = std::min(record.rows(), request.last_rows.value_or(record.rows()));
      const SeriesView last = record.middle_rows(record.rows() - rows, rows);
      Matrix& part =
          parts.emplace_back(large_matrix(rows, size_of(request.columns), "a part of the field"));
      part = Matrix::NullaryExpr(
          rows, part.cols(), [&](Index row, Index col) { return last(row, request.columns[col]); });
    }
    return run_field_job(request, std::move(parts));
  };
  FieldSource source{grid, {}, [run_one](const std::vector<FieldRequest>& requests) {
                       // A few jobs are faster in turn, each on all the threads.
                       std::vector<Value> results(requests.size());
                       parallel_for(
                           size_of(requests), requests.size() >= 8 ? 1e9 : 0,
                           [&](Index index) { results[index] = run_one(requests[index]); });
                       return results;
                     }};
  for (const SeriesView& record : records) source.steps.push_back(record.rows());
  return source;
}

void FieldSource::for_each(Index count, const std::function<FieldRequest(Index)>& request,
                           const std::function<void(Index, const Value&)>& take) const {
  constexpr Index wave = 32;
  for (Index first = 0; first < count; first += wave) {
    std::vector<FieldRequest> requests(std::min(wave, count - first));
    for (Index index = 0; index < size_of(requests); ++index)
      requests[index] = request(first + index);
    const std::vector<Value> results = run(requests);
    for (Index index = 0; index < size_of(requests); ++index)
      take(first + index, results.at(index));
  }
}

Patch FieldSource::read(const std::vector<Index>& columns, Index rows) const {
  constexpr Index fewest = 200;  // of a record, so that some outlast the washout
  const FieldRequest request{ReadJob(), columns, std::max(rows / size_of(steps), fewest)};
  return {columns, from_value<std::vector<Matrix>>(run({request}).at(0))};
}

}}
