#pragma once

#include "convert.hpp"
#include "model/fit_plan.hpp"

namespace echogate::bindings {

/// From the tuple (inputs, targets, weights, context, schema), which must outlive it.
inline TrainingData training_data(const py::tuple& data) {
  return {views_of(data[0]), views_of(data[1]), views_of(data[2]), matrix_or_empty(data[3]),
          from_python<Schema>(data[4])};
}

}  // namespace echogate::bindings
