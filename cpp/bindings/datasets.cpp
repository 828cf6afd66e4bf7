#include "echogate/data/datasets.hpp"

#include "convert.hpp"

namespace echogate::bindings {
namespace {

template <class Result, class... Arguments>
auto returning_array(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    return to_numpy(without_gil([&] { return function(arguments...); }));
  };
}

}  // namespace

void bind_datasets(py::module_& module) {
  module.def("lorenz", returning_array(datasets::lorenz));
  module.def("rossler", returning_array(datasets::rossler));
  module.def("lorenz96", returning_array(datasets::lorenz96));
  module.def("kuramoto_sivashinsky", returning_array(datasets::kuramoto_sivashinsky));
  module.def("mackey_glass", returning_array(datasets::mackey_glass));
  module.def("narma", [](py::handle u, Index order, std::array<double, 4> abcd) {
    return to_numpy(datasets::narma(flat(view_of(u).to_matrix()), order, abcd));
  });
}

}  // namespace echogate::bindings
