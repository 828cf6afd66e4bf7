# One extension module per instruction-set level, and the probe that picks one at import. Levels
# must not share a binary: the linker would merge their copies of std:: templates.

execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir
                OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(pybind11 CONFIG REQUIRED)

set(ECHOGATE_LEVELS "all" CACHE STRING "all, or a comma-separated choice of baseline, v3 and v4")
if(NOT ECHOGATE_LEVELS STREQUAL "all")
  string(REPLACE "," ";" levels "${ECHOGATE_LEVELS}")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm")
  set(levels baseline v3 v4)
else()
  set(levels baseline)
endif()

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT SKBUILD)  # a developer's build lands in the source tree, for PYTHONPATH=python
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/echogate/_core")
endif()

file(GLOB bindings CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/bindings/*.cpp")
foreach(level IN LISTS levels)
  echogate_add_library(echogate_${level} OBJECT ${level})
  pybind11_add_module(_echogate_${level} NO_EXTRAS ${bindings})
  target_link_libraries(_echogate_${level} PRIVATE echogate_${level})
  target_include_directories(_echogate_${level} PRIVATE cpp/src)
  target_compile_definitions(_echogate_${level} PRIVATE ECHOGATE_MODULE=_echogate_${level})
  # Bindings hold no numerics; as one lightly optimised unit they compile in a third of the time.
  set_target_properties(_echogate_${level} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(_echogate_${level} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O1>)
  install(TARGETS _echogate_${level} DESTINATION echogate/_core)
endforeach()

Python_add_library(_probe MODULE WITH_SOABI cpp/bindings/probe/probe.cpp)
install(TARGETS _probe DESTINATION echogate/_core)

if(SKBUILD)
  echogate_install_eigen_licences("${SKBUILD_METADATA_DIR}/licenses/eigen")
endif()
