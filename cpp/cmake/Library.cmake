find_package(Threads REQUIRED)
include(CheckCXXCompilerFlag)

# Compiles each folder of cpp/src as one unit, so that Eigen's templates are instantiated less
# often. Names in anonymous namespaces must therefore be unique within a folder.
function(echogate_unite_folders target sources)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the included sources for headers, and warns of their anonymous namespaces.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/cpp/src/([a-z_]+).*" "\\1" folder "${source}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# Compiles all of cpp/src for one instruction-set level. The level's flags are PUBLIC: Eigen
# aligns its heap blocks by them, so code on both sides of a call must agree.
function(echogate_add_library target type level)
  if(MSVC)
    set(flags_v3 /arch:AVX2)
    set(flags_v4 /arch:AVX512)
  else()
    check_cxx_compiler_flag(-march=x86-64-v3 ECHOGATE_COMPILER_NAMES_LEVELS)
    if(ECHOGATE_COMPILER_NAMES_LEVELS)
      set(flags_v3 -march=x86-64-v3)
      set(flags_v4 -march=x86-64-v4)
    else()  # before GCC 11 and Clang 12, the first CPU of each level stands for it
      set(flags_v3 -march=haswell)
      set(flags_v4 -march=skylake-avx512)
    endif()
    set(flags_native -march=native)
  endif()
  if(NOT level STREQUAL "baseline" AND NOT DEFINED flags_${level})
    message(FATAL_ERROR "Unknown instruction set '${level}': use baseline, v3, v4 or native")
  endif()

  set(headers "${PROJECT_SOURCE_DIR}/cpp/include")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/src/*.cpp")
  add_library(${target} ${type} ${sources})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${headers}>")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src")
  if(eigen_headers)
    target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${eigen_headers}>")
  else()
    target_link_libraries(${target} PUBLIC Eigen3::Eigen)
  endif()
  target_link_libraries(${target} PUBLIC Threads::Threads)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PUBLIC ${flags_${level}})
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT level STREQUAL "baseline")
    # On Windows, GCC moves AVX values as if the stack were aligned for them, which it is not.
    target_compile_options(${target} PUBLIC -Wa,-muse-unaligned-vector-move)
  endif()
  echogate_unite_folders(${target} "${sources}")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /bigobj /fp:contract)
  else()
    # A parent project with no build type would get Eigen unoptimised, and its -ffast-math would
    # remove the checks for NaN.
    target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O3;-DNDEBUG>" -fno-fast-math)
    # Eigen's a * b + c is two calls, which Clang fuses only when told to.
    target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=fast -fno-math-errno)
    # GCC 12 warns about its own AVX-512 headers.
    target_compile_options(${target} PRIVATE
                           "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  endif()
endfunction()
