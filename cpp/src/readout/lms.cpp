#include "echogate/readout/lms.hpp"

#include "echogate/core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

void LMS::check() const {
  require(learning_rate > 0 && learning_rate < 2, "learning_rate must be in (0, 2), got ",
          learning_rate);
}

void LMS::train(FittedReadout& fitted, const TrainingSet& data) const {
  if (!fitted.trained()) fitted.linear = LinearModel::zero(data.columns);
  data.for_each([&](const Samples& samples) {
    for (const Samples::Entry& entry : samples.entries) {
      if (entry.row % 64 == 0) check_interrupt();
      descend(fitted.linear, &samples.table(entry.row, 0), entry.weight);
    }
    return true;
  });
}

void LMS::learn_one(FittedReadout& fitted, Vector& row) const {
  descend(fitted.linear, row.data(), 1);
}

void LMS::descend(LinearModel& model, const double* row, double weight) const {
  const double constant = row[0];
  const Eigen::Map<const Eigen::RowVectorXd> features(row + 1, model.weights.cols());
  const double* const targets = row + 1 + features.size();
  const double energy = normalized ? constant + features.squaredNorm() : 1;
  if (energy == 0) return;
  // A normalised step of 1 fits the row exactly, so no weight may carry it further.
  const double weighted = weight * learning_rate;
  const double rate = normalized ? std::min(weighted, std::max(learning_rate, 1.0)) : weighted;
  for (Index target = 0; target < model.weights.rows(); ++target) {
    const double error =
        targets[target] - model.intercept[target] - model.weights.row(target).dot(features);
    require<NumericalError>(std::abs(error) < 1e12, "LMS has diverged: lower its learning_rate");
    const double step = rate * error / energy;
    model.weights.row(target) += step * features;
    model.intercept[target] += step * constant;
  }
}

}}
