#pragma once

#include "echogate/reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Several activations of one preactivation (Lun et al. 2015):
/// x <- (1 - leak) x + s_1 f_1(a) + ... + s_D f_D(a).
struct MRNN {
  static constexpr auto kind = "MRNN";
  Several<Activation> activation_function = {"tanh", "half_tanh"};
  Several<double> leaky_coefficient = 0.85;  ///< One, or one for each unit.
  Several<double> scaling_factor = {0.5, 0.3};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("leaky_coefficient", leaky_coefficient);
    visit("scaling_factor", scaling_factor);
  }

  void draw(Layer& /*layer*/, Random& /*random*/) const {}

  template <class T>
  std::unique_ptr<Cell<T>> cell(const Layer& layer) const;
};

template <class T>
class MRNNCell final : public Cell<T> {
 public:
  MRNNCell(const MRNN& options, const Layer& layer)
      : preactivation_(layer),
        activations_(options.activation_function),
        scales_(options.scaling_factor),
        kept_(1 - leaks_of(options.leaky_coefficient, layer.units).array()) {
    require(!activations_.empty() && activations_.size() == scales_.size(),
            "MRNN needs a scaling_factor for each activation_function, got ", scales_.size(),
            " for ", activations_.size());
    for (const double scale : scales_) {
      require(std::isfinite(scale), "scaling_factor must be finite, got ", scale);
    }
  }

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    const Block<T> term = step.scratch(1);
    preactivation_.compute(a, x, step);
    activations_[0].apply(term, a);
    flat(x) = (kept_.like(x) * flat(x)) + (T(scales_[0]) * flat(term));
    for (Index k = 1; k < size_of(activations_); ++k) {
      activations_[k].apply(term, a);
      flat(x) += T(scales_[k]) * flat(term);
    }
  }

  bool runs_in_lanes() const override {
    return std::all_of(activations_.begin(), activations_.end(),
                       std::mem_fn(&Activation::runs_in_lanes));
  }

 private:
  Preactivation<T> preactivation_;
  std::vector<Activation> activations_;
  std::vector<double> scales_;
  PerUnit<T> kept_;
};

template <class T>
std::unique_ptr<Cell<T>> MRNN::cell(const Layer& layer) const {
  return std::make_unique<MRNNCell<T>>(*this, layer);
}

}}
