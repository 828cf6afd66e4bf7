#pragma once

#include <tuple>

#include "reservoir/drivers/cell.hpp"
#include "reservoir/features.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a Reservoir shares with its steppers.
struct Reservoir::Parts {
  template <class T>
  using Cells = std::vector<std::unique_ptr<Cell<T>>>;

  Layout layout;
  Index feedback_size;
  Wiring wiring;
  Precision precision;
  std::vector<FeatureStage> stages;
  Weights weights = {};
  std::tuple<Cells<double>, Cells<float>> cells = {};  ///< Those of one precision are filled.
  bool calls_python = false;
  double step_work = 0;
};

}}
