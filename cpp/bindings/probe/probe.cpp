// Tells which instruction-set levels this CPU runs. Built for the baseline, so it runs anywhere.

#include <Python.h>

#include <array>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#endif

namespace {

/// 4 for x86-64-v4, 3 for x86-64-v3, else 1.
int cpu_level() {
#if defined(__x86_64__)
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
#elif defined(_M_X64)
  const auto has = [](auto bits, unsigned wanted) { return (bits & wanted) == wanted; };
  std::array<int, 4> basic{}, extended{};
  __cpuid(basic.data(), 1);
  __cpuidex(extended.data(), 7, 0);
  // FMA, OSXSAVE and AVX; the system saves the registers; BMI1, AVX2 and BMI2.
  const bool v3 = has(basic[2], 0x18001000) && has(_xgetbv(0), 0x6) && has(extended[1], 0x128);
  const bool v4 = v3 && has(_xgetbv(0), 0xe6) && has(extended[1], 0xd0030000);
#else
  const bool v3 = false;
  const bool v4 = false;
#endif
  if (!v3) return 1;
  return v4 ? 4 : 3;
}

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "_probe", nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__probe() {  // NOLINT(bugprone-reserved-identifier)
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr) PyModule_AddIntConstant(module, "level", cpu_level());
  return module;
}
