# The C++ tests, built against an installed echogate. pytest and the scripts in .ci drive this.

cmake_minimum_required(VERSION 3.21...4.0)
project(echogate_tests LANGUAGES CXX)
find_package(echogate REQUIRED)
enable_testing()

add_library(samples STATIC samples.cpp)
target_link_libraries(samples PUBLIC echogate::echogate)
# The kernels, the threads and the file's bytes are tested from within.
target_include_directories(samples PUBLIC ../../cpp/src)

file(GLOB test_files CONFIGURE_DEPENDS test_*.cpp)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ cstdlib has_glibc)
if(NOT has_glibc)
  list(FILTER test_files EXCLUDE REGEX "test_allocation.cpp$")
endif()

add_executable(tests main.cpp ${test_files})
target_link_libraries(tests PRIVATE samples)
set_target_properties(tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  target_compile_definitions(tests PRIVATE SANITIZED)
endif()
foreach(file IN LISTS test_files)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME ${name} COMMAND tests ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

add_executable(exchange exchange.cpp)
target_link_libraries(exchange PRIVATE samples)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_model_file fuzz_model_file.cpp)
  target_link_libraries(fuzz_model_file PRIVATE samples -fsanitize=fuzzer)
endif()
