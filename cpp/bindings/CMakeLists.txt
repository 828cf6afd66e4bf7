# One extension module per instruction-set level, and the probe that picks one at import. Levels
# must not share a binary: the linker would merge their copies of std:: templates.

echogate_find_in_package(pybind11 "" pybind11_ROOT)
find_package(pybind11 CONFIG REQUIRED)

set(ECHOGATE_LEVELS "auto" CACHE STRING "auto, all, or some of baseline, v3 and v4 with commas")
if(NOT ECHOGATE_LEVELS MATCHES "^(auto|all)$")
  string(REPLACE "," ";" levels "${ECHOGATE_LEVELS}")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR CMAKE_OSX_ARCHITECTURES MATCHES "arm")
  set(levels baseline)
elseif(ECHOGATE_LEVELS STREQUAL "all" OR CMAKE_CROSSCOMPILING)
  set(levels baseline v3 v4)
else()
  # Only this CPU's level, as each one takes minutes to compile.
  try_run(ECHOGATE_CPU_LEVEL compiled "${CMAKE_CURRENT_BINARY_DIR}"
          "${CMAKE_CURRENT_SOURCE_DIR}/probe/exit_with_level.cpp" CXX_STANDARD 17)
  if(ECHOGATE_CPU_LEVEL MATCHES "^[34]$")
    set(levels v${ECHOGATE_CPU_LEVEL})
  else()
    set(levels baseline)
  endif()
endif()
message(STATUS "echogate: building the levels ${levels}")

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT SKBUILD)  # a developer's build lands in the source tree, for PYTHONPATH=python
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/echogate/_core")
endif()

file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
foreach(level IN LISTS levels)
  echogate_add_library(echogate_${level} OBJECT ${level})
  pybind11_add_module(_echogate_${level} NO_EXTRAS ${bindings})
  target_link_libraries(_echogate_${level} PRIVATE echogate_${level})
  target_include_directories(_echogate_${level} PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src")
  target_compile_definitions(_echogate_${level} PRIVATE ECHOGATE_MODULE=_echogate_${level})
  # Bindings hold no numerics; as one lightly optimised unit they compile in a third of the time.
  set_target_properties(_echogate_${level} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(_echogate_${level} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O1>)
  install(TARGETS _echogate_${level} DESTINATION echogate/_core)
endforeach()

Python_add_library(_probe MODULE WITH_SOABI probe/probe.cpp)
target_compile_features(_probe PRIVATE cxx_std_17)
install(TARGETS _probe DESTINATION echogate/_core)

if(SKBUILD)
  echogate_install_eigen_licences("${SKBUILD_METADATA_DIR}/licenses/eigen")
endif()
