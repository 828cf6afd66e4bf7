#include "model/calibration.hpp"

#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The 90th percentile, or 0 if there are no values. It reorders them.
double top_decile(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto place = values.begin() + (size_of(values) * 9 / 10);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

Matrix softmax(Matrix scores, double sharpness) {
  for (Index row = 0; row < scores.rows(); ++row) {
    auto values = flat(scores.row(row));
    values = (sharpness * (values - values.maxCoeff())).exp();
    values /= values.sum();
  }
  return scores;
}

double calibrated_sharpness(const Matrix& scores, const Samples& samples) {
  // One sample's worth of doubt is spread over the classes, as in Platt scaling, so that separable
  // data gives a finite answer.
  const double doubt = 1 / static_cast<double>(samples.entries.size() + 2);
  double low = 1e-2;
  double high = 1e4;
  for (int round = 0; round < 16; ++round) {  // the loss is convex, so bisect on its slope
    check_interrupt();
    const double middle = std::sqrt(low * high);
    const Matrix probabilities = softmax(scores, middle);
    double slope = 0;
    for (Index index = 0; index < scores.rows(); ++index) {
      const Samples::Entry& entry = samples.entries[index];
      const auto row = scores.row(index);
      const double wanted = ((1 - doubt) * row.dot(samples.targets(entry))) + (doubt * row.mean());
      slope += entry.weight * (row.dot(probabilities.row(index)) - wanted);
    }
    (slope > 0 ? high : low) = middle;
  }
  return std::sqrt(low * high);
}

ClassRegions ClassRegions::of(const Samples& samples) {
  Matrix centres = Matrix::Zero(samples.columns.targets, samples.columns.features);
  Vector members = Vector::Zero(centres.rows());
  std::vector<Index> classes;
  for (const Samples::Entry& entry : samples.entries) {
    samples.targets(entry).maxCoeff(&classes.emplace_back());
    centres.row(classes.back()) += samples.features(entry);
    members[classes.back()] += 1;
  }
  for (Index k = 0; k < centres.rows(); ++k) centres.row(k) /= std::max(members[k], 1.0);

  // Squared distances from the centre of the class's other members.
  std::vector<double> all;
  std::vector<std::vector<double>> by_class(centres.rows());
  for (Index index = 0; index < size_of(classes); ++index) {
    const double count = members[classes[index]];
    if (count < 2) continue;
    const auto offset = samples.features(samples.entries[index]) - centres.row(classes[index]);
    all.push_back(offset.squaredNorm() * std::pow(count / (count - 1), 2));
    by_class[classes[index]].push_back(all.back());
  }
  if (all.empty()) return {};
  // A small class may look tight by chance, so none is taken to be tighter than all together.
  const double least = std::max(top_decile(all), 1e-6 * static_cast<double>(centres.cols()));
  Vector reaches(centres.rows());
  for (Index k = 0; k < reaches.size(); ++k) {
    reaches[k] = 1.5 * std::max(least, top_decile(by_class[k]));
  }
  return {std::move(centres), reaches};
}

double ClassRegions::trust(const Eigen::Ref<const Vector>& features, Index chosen_class) const {
  if (centres.size() == 0) return 1;
  const double distance = (features.transpose() - centres.row(chosen_class)).squaredNorm();
  return distance <= reaches[chosen_class] ? 1 : std::pow(reaches[chosen_class] / distance, 2);
}

void ClassRegions::check(Columns columns) const {
  require(centres.size() == 0 || (centres.rows() == columns.targets &&
                                  centres.cols() == columns.features && centres.allFinite() &&
                                  reaches.size() == columns.targets && (reaches.array() > 0).all()),
          "the classes' regions do not fit ", columns.targets, " classes and ", columns.features,
          " features");
}

}}
