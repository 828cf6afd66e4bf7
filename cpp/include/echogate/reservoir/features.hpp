#pragma once

#include "echogate/core/fields.hpp"
#include "echogate/reservoir/lanes.hpp"

// What the readout sees: a chain of stages that starts from the state. Each stage works on the
// features that the stages before it have made, and adds to them or replaces them.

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

/// Base of the stages that have no options.
struct PlainStage {
  template <class Visitor>
  void fields(Visitor& /*visit*/) {}
};

/// The features as they are.
struct StandardStates : PlainStage {
  static constexpr auto kind = "StandardStates";
  static StageSizes sizes(double /*features*/, double /*inputs*/) { return {}; }

  template <class T>
  void apply(const StageStep<T>& /*step*/) const {}
};

/// Appends the input.
struct ExtendedStates : PlainStage {
  static constexpr auto kind = "ExtendedStates";
  static StageSizes sizes(double /*features*/, double inputs) { return {inputs}; }

  template <class T>
  void apply(StageStep<T> step) const {
    flat(step.made) = flat(step.input);
  }
};

/// Appends the square of each feature.
struct SquaredStates : PlainStage {
  static constexpr auto kind = "SquaredStates";
  static StageSizes sizes(double features, double /*inputs*/) { return {features}; }

  template <class T>
  void apply(StageStep<T> step) const {
    flat(step.made) = flat(step.features).square();
  }
};

/// Replaces x[i], for every even i from 0, by x[i + First] x[i + Second] where both exist
/// (Chattopadhyay et al. 2020).
template <int First, int Second>
struct NLAT : PlainStage {
  static StageSizes sizes(double features, double /*inputs*/) { return {features, 0, true}; }

  template <class T>
  void apply(StageStep<T> step) const {
    flat(step.made) = flat(step.features);
    with_lanes(step.made, [&](auto lanes) {
      const auto x = [&](Index i) { return packet_at<lanes>(&step.features(i, 0)); };
      for (Index i = First < 0 ? 2 : 0; i + std::max(Second, 0) < step.made.rows(); i += 2) {
        packet_at<lanes>(&step.made(i, 0)) = x(i + First) * x(i + Second);
      }
    });
  }
};
struct NLAT1 : NLAT<0, 0> {
  static constexpr auto kind = "NLAT1";
};
struct NLAT2 : NLAT<-2, -1> {
  static constexpr auto kind = "NLAT2";
};
struct NLAT3 : NLAT<-1, 1> {
  static constexpr auto kind = "NLAT3";
};

/// Appends the features of `stride`, 2 `stride` ... `count` `stride` steps ago; zero at first.
struct Delays {
  static constexpr auto kind = "Delays";
  Index count = 1;
  Index stride = 1;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("count", count);
    visit("stride", stride);
  }

  StageSizes sizes(double features, double /*inputs*/) const {
    require(count >= 1 && stride >= 1, "Delays needs a count and a stride of at least 1, got ",
            count, " and ", stride);
    const double made = features * static_cast<double>(count);
    return {made, made * static_cast<double>(stride)};
  }

  template <class T>
  void apply(StageStep<T> step) const {
    const Index size = step.features.size();
    T* const past = step.memory.data();  // newest first
    for (Index delay = 0; delay < count; ++delay) {
      std::copy_n(past + ((((delay + 1) * stride) - 1) * size), size,
                  step.made.data() + (delay * size));
    }
    std::copy_backward(past, past + step.memory.size() - size, past + step.memory.size());
    std::copy_n(step.features.data(), size, past);
  }
};

/// Appends every product of 2 to `order` features: by degree, then in lexical order.
struct Polynomial {
  static constexpr auto kind = "Polynomial";
  Index order = 2;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("order", order);
  }

  StageSizes sizes(double features, double /*inputs*/) const {
    require(order >= 2 && order <= 64, "Polynomial's order must be from 2 to 64, got ", order);
    double made = 0;
    double of_degree = features;
    for (Index degree = 2; degree <= order; ++degree) {
      of_degree =
          of_degree * (features + static_cast<double>(degree - 1)) / static_cast<double>(degree);
      made += of_degree;
    }
    return {made};
  }

  /// The monomials that start with x[i] are x[i] times a tail of the degree below.
  template <class T>
  void apply(StageStep<T> step) const {
    with_lanes(step.made, [&](auto lanes) {
      const Index count = step.features.rows();
      const T* lower_end = step.features.data() + step.features.size();
      Index lower_count = count;
      T* next = step.made.data();
      for (Index degree = 2; degree <= order; ++degree) {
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
};

using FeatureStage = std::variant<StandardStates, ExtendedStates, SquaredStates, NLAT1, NLAT2,
                                  NLAT3, Delays, Polynomial>;

}}
