#include "readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Turns one case's squared novelties, a row for each rung, into the rungs' shares of its output.
void share_out(const Guard& guard, Matrix& shares, Index col) {
  double least_above = 1;
  for (Index rung = shares.rows() - 1; rung >= 0; --rung) {
    const double usual = guard.errors[rung] * guard.errors[rung];
    const double variance = usual * std::max(shares(rung, col), 1.0);
    const double kept =
        rung + 1 < shares.rows() ? std::min(std::max(least_above, usual) / variance, 1.0) : 1;
    least_above = std::min(least_above, variance);
    shares(rung, col) = kept;
    for (Index above = rung + 1; above < shares.rows(); ++above) shares(above, col) *= 1 - kept;
  }
}

/// Notes each case's novelty, and moves the outputs of the novel ones up the guard's ladder.
void climb(const Guard& guard, const ConstMatrixRef<double>& features, ReadoutBuffers& buffers) {
  Matrix& shares = buffers.shares;
  const auto probe = [&](Index rung) {
    guard.probes[rung].apply(features, buffers.probed);
    shares.row(rung) = buffers.probed.colwise().squaredNorm();
  };
  probe(0);
  const double harmless = Guard::harmless_novelty(guard.errors);
  bool any_novel = false;
  for (Index col = 0; col < shares.cols(); ++col) {
    buffers.novelty[col] = std::sqrt(shares(0, col));
    if (buffers.wanted[col] == 0) shares(0, col) = 0;
    any_novel = any_novel || buffers.novelty[col] * buffers.wanted[col] > harmless;
  }
  if (!any_novel) return;

  for (Index rung = 1; rung < shares.rows(); ++rung) probe(rung);
  for (Index col = 0; col < shares.cols(); ++col) share_out(guard, shares, col);
  auto outputs = buffers.linear.topRows(buffers.fallback.rows()).array();
  outputs.rowwise() *= shares.row(0).array();
  for (Index rung = 1; rung < shares.rows(); ++rung) {
    if (shares.row(rung).isZero(0)) continue;
    guard.fallbacks[rung - 1].apply(features, buffers.fallback);
    outputs += buffers.fallback.array().rowwise() * shares.row(rung).array();
  }
}

}  // namespace

ReadoutBuffers FittedReadout::buffers(Index cases) const {
  ReadoutBuffers made;
  made.wanted.assign(cases, 1);
  made.context.setZero(cases, context_size());
  made.outputs.setZero(outputs(), cases);
  made.novelty.setZero(cases);
  made.linear.resize(linear.weights.rows(), cases);
  if (guard) {
    made.probed.resize(Guard::probe_count, cases);
    made.fallback.resize(outputs(), cases);
    made.shares.resize(size_of(guard->probes), cases);
  }
  if (head) {
    made.head_inputs.resize(cases, head->inputs());
    made.head_outputs.resize(cases, outputs());
    made.head = head->evaluator();
  }
  return made;
}

void FittedReadout::apply(const ConstMatrixRef<double>& features, ReadoutBuffers& buffers) const {
  linear.apply(features, buffers.linear);
  if (guard) climb(*guard, features, buffers);
  if (!head) return buffers.outputs.swap(buffers.linear);
  buffers.head_inputs = buffers.linear.transpose();
  buffers.head(buffers.head_inputs, buffers.context, buffers.head_outputs);
  buffers.outputs = buffers.head_outputs.transpose();
}

}}
