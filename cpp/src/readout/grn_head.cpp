#include "grn_head.hpp"

#include <algorithm>

#include "nn/passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Holds copies of all that it needs, so it may outlive its head.
class BlendEvaluator {
 public:
  explicit BlendEvaluator(const GRNHead& head)
      : blend_(head.blend),
        reach_(head.reach),
        scaler_(head.context),
        components_(tile_rows, head.components()),
        context_(tile_rows, head.context_size()),
        predictions_(size_of(head.networks), tile_rows * head.outputs()) {
    for (const nn::Layer<double>& layer : head.networks) {
      networks_.push_back(layer.network());
      networks_.back()->prepared(nn::Mode::inference);
      scratch_.resize(std::max(scratch_.size(), nn::scratch_size(layer.graph(), tile_rows)));
    }
  }

  void operator()(const ConstMatrixRef<double>& projected, const ConstMatrixRef<double>& context,
                  MatrixRef<double> outputs) {
    outputs = projected.leftCols(blend_.size());
    if (networks_.empty()) return;
    for (Index first = 0; first < projected.rows(); first += tile_rows) {
      const Index rows = std::min(tile_rows, projected.rows() - first);
      for (Index row = 0; row < rows; ++row) {
        for (Index col = 0; col < context_.cols(); ++col)
          context_(row, col) = scaler_.apply(context(first + row, col), col);
      }
      components_.topRows(rows) = projected.block(first, blend_.size(), rows, components_.cols());
      for (Index index = 0; index < size_of(networks_); ++index) {
        nn::infer_tile(*networks_[index], {rows, components_.data(), context_.data()},
                       &predictions_(index, 0), scratch_.data());
      }
      for (Index row = 0; row < rows; ++row) mix(row, &outputs(first + row, 0));
    }
  }

 private:
  static constexpr Index tile_rows = 48;

  void mix(Index row, double* ridge) const {
    const double length =
        std::sqrt(components_.row(row).squaredNorm() + context_.row(row).squaredNorm());
    if (!(length < 2 * reach_)) return;
    const double trust = std::min(1.0, 2 - (length / reach_));
    for (Index col = 0; col < blend_.size(); ++col) {
      const double mean = predictions_.col((row * blend_.size()) + col).mean();
      ridge[col] += trust * blend_[col] * (mean - ridge[col]);
    }
  }

  std::vector<std::shared_ptr<const nn::Network<double>>> networks_;
  Vector blend_;
  double reach_;
  Scaler scaler_;
  Matrix components_, context_;
  Matrix predictions_;  ///< A row for each network.
  Vector scratch_;
};

}  // namespace

Head::Evaluator GRNHead::evaluator() const { return BlendEvaluator(*this); }

std::shared_ptr<const Head> GRNHead::load(const Value& value) {
  auto head = std::make_shared<GRNHead>();
  read_fields(value, *head);
  head->check();
  return head;
}

void GRNHead::check() const {
  context.check(context_size());
  const auto fits = [&](const nn::Layer<double>& layer) {
    // A stack has weights for all its sizes, so a file cannot claim more scratch than it pays for.
    return std::holds_alternative<nn::GRNStackOptions>(layer.architecture()) &&
           layer.input_size() == components() && layer.output_size() == outputs() &&
           layer.context_size() == context_size();
  };
  require(std::all_of(networks.begin(), networks.end(), fits) && reach > 0 &&
              (blend.array() >= 0 && blend.array() <= 1).all(),
          "the networks of the readout do not fit its blend");
}

}}
