#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline constexpr int max_lanes = 16;

template <class T>
using PerLane = std::array<T, max_lanes>;

/// Uniform noise of up to `amplitude` on each new state. A lane's key decides its draw.
struct Noise {
  double amplitude = 0;
  PerLane<std::uint32_t> keys{};
};

/// A reservoir in motion, in one lane or in all. It hides the precision, and never allocates.
class Stepper {
 public:
  virtual ~Stepper() = default;
  virtual std::unique_ptr<Stepper> clone() const = 0;

  /// States have `Reservoir::state_size()` values. A null one is zero.
  virtual void set_state(Index lane, const double* state) = 0;
  virtual void get_state(Index lane, double* state) const = 0;

  /// `drive` has a column for each lane: the scaled inputs, then any fed-back outputs.
  virtual void step(const Matrix& drive, const Noise& noise) = 0;

  /// Copies the signal of each lane whose row is not null.
  virtual void write(Signal signal, const PerLane<double*>& rows) const = 0;
  virtual void write(Signal signal, const PerLane<float*>& rows) const = 0;

  /// The last step's features in double, with a column for each lane.
  virtual Eigen::Map<Matrix> features() = 0;

  /// sums += features, with a column for each lane.
  virtual void add_features_to(Matrix& sums) = 0;
};

}}
