#include "convert.hpp"

PYBIND11_MODULE(ECHOGATE_MODULE, module) {
  using namespace echogate::bindings;
  bind_core(module);
  bind_esn(module);
  bind_distributed(module);
  bind_forecaster(module);
  bind_stream(module);
  bind_tiles(module);
  bind_classifier(module);
  bind_datasets(module);
  bind_nn(module);
  bind_tables(module);
}
