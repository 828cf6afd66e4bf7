#include "evidence_ridge.hpp"

#include <Eigen/Cholesky>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double least_penalty = 1e-6;
constexpr double greatest_penalty = 1e8;

/// A lone column keeps a weight if its t statistic squared is over this. MacKay's own rule has 1,
/// which a third of useless columns pass.
constexpr double caution = 2.5;

}  // namespace

EvidenceRidge::EvidenceRidge(const Eigen::MatrixXd& gram, const Vector& cross, double noise,
                             const std::vector<Index>& groups) {
  const Index size = cross.size();
  Values penalties = Values::Constant(size, 1e-3);
  for (int round = 0; round < 10; ++round) {
    Eigen::MatrixXd penalised = gram;
    penalised.diagonal() += penalties.matrix();
    const Eigen::MatrixXd inverse = penalised.llt().solve(Eigen::MatrixXd::Identity(size, size));
    weights = inverse * cross;
    errors = (noise * inverse.diagonal().array()).sqrt();
    Values determined = Values::Zero(size);  // how many of a group's weights the data fixes
    Values squares = Values::Constant(size, tiny);
    for (Index col = 0; col < size; ++col) {
      determined[groups[col]] += 1 - (penalties[col] * inverse(col, col));
      squares[groups[col]] += weights[col] * weights[col];
    }
    const Values of_group = (caution * noise * determined.max(1e-12) / squares);
    for (Index col = 0; col < size; ++col) {
      penalties[col] = std::clamp(of_group[groups[col]], least_penalty, greatest_penalty);
    }
  }
}

Vector barely_penalised(Eigen::MatrixXd gram, const Vector& cross) {
  gram.diagonal().array() += 1e-4;
  return gram.llt().solve(cross);
}

}}
