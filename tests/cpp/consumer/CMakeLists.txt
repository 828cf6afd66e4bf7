# A user's project, which reaches echogate in the way that WAY names. The two ways that compile the
# library do so in the same folder, so that one build serves both.

cmake_minimum_required(VERSION 3.21...4.0)
project(consumer LANGUAGES CXX)

get_filename_component(checkout ../../.. ABSOLUTE)
if(WAY STREQUAL "add_subdirectory")
  add_subdirectory("${checkout}" echogate)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(echogate SOURCE_DIR "${checkout}" BINARY_DIR "${PROJECT_BINARY_DIR}/echogate")
  FetchContent_MakeAvailable(echogate)
else()
  find_package(echogate 0.1 REQUIRED)
endif()

set(MAIN main.cpp CACHE STRING "The program to build")
add_executable(consumer "${MAIN}")
target_link_libraries(consumer PRIVATE echogate::echogate)
target_compile_options(consumer PRIVATE ${OWN_FLAGS})
