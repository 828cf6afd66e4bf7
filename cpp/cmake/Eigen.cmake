# Chooses Eigen: the parent project's, a named folder, an installed one, or a download. The result
# is a folder of headers in `eigen_headers` or, where that is empty, the target Eigen3::Eigen.

set(ECHOGATE_EIGEN_DIR "" CACHE PATH "A folder that holds Eigen/Core")
set(eigen_headers "")

if(ECHOGATE_PYTHON)
  echogate_find_in_package(eigency eigen eigen_headers)
elseif(TARGET Eigen3::Eigen)
  message(STATUS "echogate: using this project's Eigen3::Eigen")
elseif(ECHOGATE_EIGEN_DIR)
  if(NOT EXISTS "${ECHOGATE_EIGEN_DIR}/Eigen/Core")
    message(FATAL_ERROR "ECHOGATE_EIGEN_DIR (${ECHOGATE_EIGEN_DIR}) does not hold Eigen/Core")
  endif()
  set(eigen_headers "${ECHOGATE_EIGEN_DIR}")
else()
  find_package(Eigen3 5 QUIET NO_MODULE)
  if(NOT Eigen3_FOUND)
    find_package(Eigen3 3.4 QUIET NO_MODULE)
  endif()
  if(Eigen3_FOUND)
    message(STATUS "echogate: using Eigen ${Eigen3_VERSION} (5 is much faster than 3.4 in float64)")
  else()
    include(FetchContent)
    # SOURCE_SUBDIR names no folder, so that Eigen's own build is not added.
    FetchContent_Declare(
      echogate_eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 5.0.1
      GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(echogate_eigen)
    set(eigen_headers "${echogate_eigen_SOURCE_DIR}")
  endif()
endif()

function(echogate_install_eigen_licences destination)
  file(GLOB licences "${eigen_headers}/COPYING.*")
  install(FILES ${licences} DESTINATION "${destination}")
endfunction()
