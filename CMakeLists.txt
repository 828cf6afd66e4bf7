cmake_minimum_required(VERSION 3.20...4.0)
project(echogate VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cpp/cmake/Eigen.cmake)
include(cpp/cmake/Library.cmake)

option(ECHOGATE_PYTHON "Build the Python modules in place of the C++ library" ${SKBUILD})
if(ECHOGATE_PYTHON)
  include(cpp/cmake/PythonModules.cmake)
else()
  set(ECHOGATE_ARCH "baseline" CACHE STRING "Instruction set: baseline, v3, v4 or native")
  echogate_add_library(echogate STATIC ${ECHOGATE_ARCH})
  add_library(echogate::echogate ALIAS echogate)
endif()
