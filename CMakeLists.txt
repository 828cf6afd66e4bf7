cmake_minimum_required(VERSION 3.21...4.0)
project(echogate VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(ECHOGATE_PYTHON "Build the Python modules in place of the C++ library" OFF)
option(ECHOGATE_INSTALL "Install the C++ library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
set(ECHOGATE_ARCH "baseline" CACHE STRING "Instruction set: baseline, v3, v4 or native")

include(cpp/cmake/Eigen.cmake)
include(cpp/cmake/Library.cmake)

if(ECHOGATE_PYTHON)
  include(cpp/cmake/PythonModules.cmake)
else()
  message(STATUS "echogate: ECHOGATE_ARCH is ${ECHOGATE_ARCH} (native is the fastest)")
  echogate_add_library(echogate STATIC ${ECHOGATE_ARCH})
  add_library(echogate::echogate ALIAS echogate)
  if(ECHOGATE_INSTALL)
    include(cpp/cmake/Install.cmake)
  endif()
endif()
