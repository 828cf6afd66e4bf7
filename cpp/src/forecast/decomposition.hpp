#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A part of a series: value = rest * factor + offset, at each step of a window and a horizon.
struct Component {
  Values factor;
  Values offset;

  static Component none(Index steps) { return {Values::Ones(steps), Values::Zero(steps)}; }

  /// Combines this component with the `next`, which was found in what this one left.
  void then(const Component& next) {
    offset += factor * next.offset;
    factor *= next.factor;
  }
};

/// A window of a series as its components are removed one by one, with what restores them all.
struct Decomposition {
  /// The series' rows: those of the window, then those of the horizon. Long gaps are left out.
  std::vector<Index> rows;

  Values rest;        ///< What is left of the window, in units of `unit`. NaN at gaps.
  Component removed;  ///< All components so far, as one.

  double unit;
  double lowest, highest;  ///< See Window.
  bool nonnegative;

  /// For each step ahead, a factor of 1 or more on the spread, for components that are
  /// extrapolated.
  Values widening;

  Decomposition(const Window& window, std::vector<Index> steps)
      : rows(std::move(steps)),
        rest(window.values),
        removed(Component::none(size_of(rows))),
        unit(window.unit),
        lowest(window.lowest),
        highest(window.highest),
        nonnegative(!(rest < 0).any()),
        widening(Values::Ones(horizon())) {}

  Index count() const { return rest.size(); }
  Index horizon() const { return size_of(rows) - count(); }

  void remove(const Component& component) {
    rest = (rest - component.offset.head(count())) / component.factor.head(count());
    removed.then(component);
  }

  /// A path of the rest over the horizon, with the components back, in the caller's units.
  Values restored(const Values& path) const {
    return ((path * removed.factor.tail(horizon())) + removed.offset.tail(horizon())) * unit;
  }
};

}}
