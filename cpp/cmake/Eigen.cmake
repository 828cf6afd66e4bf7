# Provides Eigen3::Eigen: the parent project's, a named folder, an installed one, or a download.

set(ECHOGATE_EIGEN_DIR "" CACHE PATH "A folder that holds Eigen/Core")

if(SKBUILD OR ECHOGATE_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('eigency').submodule_search_locations[0])"
    OUTPUT_VARIABLE eigency_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(TO_CMAKE_PATH "${eigency_dir}/eigen" ECHOGATE_EIGEN_DIR)
endif()

if(NOT TARGET Eigen3::Eigen AND NOT ECHOGATE_EIGEN_DIR)
  find_package(Eigen3 QUIET NO_MODULE)
  if(NOT TARGET Eigen3::Eigen)
    include(FetchContent)
    # SOURCE_SUBDIR names no folder, so that Eigen's own build is not added.
    FetchContent_Declare(
      eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 5.0.1 GIT_SHALLOW ON
      SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(eigen)
    set(ECHOGATE_EIGEN_DIR "${eigen_SOURCE_DIR}")
  endif()
endif()

if(NOT TARGET Eigen3::Eigen)
  add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
  target_include_directories(Eigen3::Eigen INTERFACE "${ECHOGATE_EIGEN_DIR}")
endif()
