#include "core/parallel.hpp"
#include "readout/readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

void descend(const LMS& lms, LinearModel& model, const double* row, double weight) {
  const double constant = row[0];
  const Eigen::Map<const Eigen::RowVectorXd> features(row + 1, model.weights.cols());
  const double* const targets = row + 1 + features.size();
  const double energy = lms.normalized ? constant + features.squaredNorm() : 1;
  if (energy == 0) return;
  // A normalised step of 1 fits the row exactly, so no weight may carry it further.
  const double weighted = weight * lms.learning_rate;
  const double rate =
      lms.normalized ? std::min(weighted, std::max(lms.learning_rate, 1.0)) : weighted;
  for (Index target = 0; target < model.weights.rows(); ++target) {
    const double error =
        targets[target] - model.intercept[target] - model.weights.row(target).dot(features);
    require<NumericalError>(std::abs(error) < 1e12, "LMS has diverged: lower its learning_rate");
    const double step = rate * error / energy;
    model.weights.row(target) += step * features;
    model.intercept[target] += step * constant;
  }
}

}  // namespace

ReadoutTraits traits_of(const LMS& lms) {
  require(lms.learning_rate > 0 && lms.learning_rate < 2, "learning_rate must be in (0, 2), got ",
          lms.learning_rate);
  return {LMS::kind, lms.fit_intercept, /*needs_order=*/true};
}

void train(const LMS& lms, FittedReadout& fitted, const TrainingSet& data) {
  if (!fitted.trained()) fitted.linear = LinearModel::zero(data.columns);
  data.for_each([&](const Samples& samples) {
    for (const Samples::Entry& entry : samples.entries) {
      if (entry.row % 64 == 0) check_interrupt();
      descend(lms, fitted.linear, &samples.table(entry.row, 0), entry.weight);
    }
    return true;
  });
}

void learn_one(const LMS& lms, FittedReadout& fitted, Vector& row) {
  descend(lms, fitted.linear, row.data(), 1);
}

}}
