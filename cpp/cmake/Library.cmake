find_package(Threads REQUIRED)

# Compiles all of cpp/src for one instruction-set level. The level's flags are PUBLIC: Eigen
# aligns its heap blocks by them, so code on both sides of a call must agree.
function(echogate_add_library target type level)
  if(MSVC)
    set(flags_v3 /arch:AVX2)
    set(flags_v4 /arch:AVX512)
  else()
    set(flags_v3 -march=x86-64-v3)
    set(flags_v4 -march=x86-64-v4)
    set(flags_native -march=native)
  endif()
  if(NOT level STREQUAL "baseline" AND NOT DEFINED flags_${level})
    message(FATAL_ERROR "Unknown instruction set '${level}': use baseline, v3, v4 or native")
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/src/*.cpp")
  add_library(${target} ${type} ${sources})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
  target_link_libraries(${target} PUBLIC Eigen3::Eigen Threads::Threads)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PUBLIC ${flags_${level}})
  target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cpp/include/echogate/core/fields.hpp")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /bigobj /fp:contract)
  else()
    # Eigen's a * b + c is two calls, which Clang fuses only when told to.
    target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=fast -fno-math-errno)
    # GCC 12 warns about its own AVX-512 headers.
    target_compile_options(${target} PRIVATE
                           "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  endif()
endfunction()
