// Tells which instruction-set levels this CPU runs. Built for the baseline, so it runs anywhere.

#include <Python.h>

#include "cpu_level.hpp"

namespace {

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "_probe", nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__probe() {  // NOLINT(bugprone-reserved-identifier)
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr) PyModule_AddIntConstant(module, "level", echogate::probe::cpu_level());
  return module;
}
