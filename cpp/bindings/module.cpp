#include "convert.hpp"

PYBIND11_MODULE(ECHOGATE_MODULE, module) {
  using namespace echogate::bindings;
  bind_core(module);
}
