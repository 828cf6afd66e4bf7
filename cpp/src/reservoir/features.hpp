#pragma once

#include "echogate/reservoir/options.hpp"
#include "reservoir/lanes.hpp"

// How many values each feature stage makes, and how it makes them.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Counts are doubles, so that an absurd one can be refused before it overflows.
struct StageSizes {
  double made = 0;
  double memory = 0;  ///< Values that it keeps from step to step.
  bool replaces = false;
};

template <class T>
struct StageStep {
  Block<T> features;
  Block<T> input;
  Block<T> made;
  Block<T> memory;
};

inline StageSizes sizes_of(const StandardStates& /*stage*/, double /*features*/,
                           double /*inputs*/) {
  return {};
}

template <class T>
void apply_stage(const StandardStates& /*stage*/, const StageStep<T>& /*step*/) {}

inline StageSizes sizes_of(const ExtendedStates& /*stage*/, double /*features*/, double inputs) {
  return {inputs};
}

template <class T>
void apply_stage(const ExtendedStates& /*stage*/, StageStep<T> step) {
  flat(step.made) = flat(step.input);
}

inline StageSizes sizes_of(const SquaredStates& /*stage*/, double features, double /*inputs*/) {
  return {features};
}

template <class T>
void apply_stage(const SquaredStates& /*stage*/, StageStep<T> step) {
  flat(step.made) = flat(step.features).square();
}

template <int First, int Second>
StageSizes sizes_of(const NLAT<First, Second>& /*stage*/, double features, double /*inputs*/) {
  return {features, 0, true};
}

template <int First, int Second, class T>
void apply_stage(const NLAT<First, Second>& /*stage*/, StageStep<T> step) {
  flat(step.made) = flat(step.features);
  with_lanes(step.made, [&](auto lanes) {
    const auto x = [&](Index i) { return packet_at<lanes>(&step.features(i, 0)); };
    for (Index i = First < 0 ? 2 : 0; i + std::max(Second, 0) < step.made.rows(); i += 2) {
      packet_at<lanes>(&step.made(i, 0)) = x(i + First) * x(i + Second);
    }
  });
}

inline StageSizes sizes_of(const Delays& stage, double features, double /*inputs*/) {
  require(stage.count >= 1 && stage.stride >= 1,
          "Delays needs a count and a stride of at least 1, got ", stage.count, " and ",
          stage.stride);
  const double made = features * static_cast<double>(stage.count);
  return {made, made * static_cast<double>(stage.stride)};
}

template <class T>
void apply_stage(const Delays& stage, StageStep<T> step) {
  const Index size = step.features.size();
  T* const past = step.memory.data();  // newest first
  for (Index delay = 0; delay < stage.count; ++delay) {
    std::copy_n(past + ((((delay + 1) * stage.stride) - 1) * size), size,
                step.made.data() + (delay * size));
  }
  std::copy_backward(past, past + step.memory.size() - size, past + step.memory.size());
  std::copy_n(step.features.data(), size, past);
}

inline StageSizes sizes_of(const Polynomial& stage, double features, double /*inputs*/) {
  require(stage.order >= 2 && stage.order <= 64, "Polynomial's order must be from 2 to 64, got ",
          stage.order);
  double made = 0;
  double of_degree = features;
  for (Index degree = 2; degree <= stage.order; ++degree) {
    of_degree =
        of_degree * (features + static_cast<double>(degree - 1)) / static_cast<double>(degree);
    made += of_degree;
  }
  return {made};
}

/// The monomials that start with x[i] are x[i] times a tail of the degree below.
template <class T>
void apply_stage(const Polynomial& stage, StageStep<T> step) {
  with_lanes(step.made, [&](auto lanes) {
    const Index count = step.features.rows();
    const T* lower_end = step.features.data() + step.features.size();
    Index lower_count = count;
    T* next = step.made.data();
    for (Index degree = 2; degree <= stage.order; ++degree) {
      const T* const first = next;
      for (Index i = 0, tail = lower_count; i < count; ++i) {
        const Packet<T, lanes> x = packet_at<lanes>(&step.features(i, 0));
        for (const T* lower = lower_end - (tail * lanes); lower < lower_end; lower += lanes) {
          packet_at<lanes>(next) = x * packet_at<lanes>(lower);
          next += lanes;
        }
        tail = degree == 2 ? tail - 1 : tail * (count - i - 1) / (count - i + degree - 2);
      }
      lower_end = next;
      lower_count = (next - first) / lanes;
    }
  });
}

}}
