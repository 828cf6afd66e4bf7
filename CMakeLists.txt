cmake_minimum_required(VERSION 3.21...4.0)
project(echogate VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  message(FATAL_ERROR "echogate needs GCC 9 or later, but ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name a newer compiler in CXX.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(ECHOGATE_PYTHON "Build the Python modules in place of the C++ library" OFF)
option(ECHOGATE_INSTALL "Install the C++ library and its CMake package" ${PROJECT_IS_TOP_LEVEL})
set(ECHOGATE_ARCH "baseline" CACHE STRING "Instruction set: baseline, v3, v4 or native")

if(ECHOGATE_PYTHON)
  include(cpp/cmake/PythonPackages.cmake)
endif()
include(cpp/cmake/Eigen.cmake)
include(cpp/cmake/Library.cmake)

if(ECHOGATE_PYTHON)
  # Not in the top folder's CMakeFiles, which scikit-build-core deletes between two runs of pip.
  add_subdirectory(cpp/bindings)
else()
  message(STATUS "echogate: ECHOGATE_ARCH is ${ECHOGATE_ARCH} (native is the fastest)")
  echogate_add_library(echogate STATIC ${ECHOGATE_ARCH})
  add_library(echogate::echogate ALIAS echogate)
  if(ECHOGATE_INSTALL)
    include(cpp/cmake/Install.cmake)
  endif()
endif()
