# The library, its headers and its CMake package. Consumers must compile with the Eigen that the
# library did: a folder of headers is installed along, and a package is found again by version.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/echogate")
set(include_dirs "${CMAKE_INSTALL_INCLUDEDIR}")
if(eigen_headers)
  set(own_eigen_dir "${CMAKE_INSTALL_INCLUDEDIR}/echogate/eigen")
  list(APPEND include_dirs "${own_eigen_dir}")
  install(DIRECTORY "${eigen_headers}/Eigen" DESTINATION "${own_eigen_dir}")
  echogate_install_eigen_licences("${own_eigen_dir}")
  set(find_eigen "")
elseif(Eigen3_VERSION)
  set(find_eigen "find_dependency(Eigen3 ${Eigen3_VERSION} NO_MODULE HINTS \"${Eigen3_DIR}\")")
else()
  set(find_eigen "find_dependency(Eigen3 NO_MODULE)")
endif()

install(TARGETS echogate EXPORT echogate INCLUDES DESTINATION ${include_dirs})
install(DIRECTORY cpp/include/echogate TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT echogate NAMESPACE echogate:: FILE echogateTargets.cmake
        DESTINATION "${package_dir}")

configure_file(cpp/cmake/echogateConfig.cmake.in echogateConfig.cmake @ONLY)
write_basic_package_version_file(echogateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/echogateConfig.cmake"
              "${PROJECT_BINARY_DIR}/echogateConfigVersion.cmake" DESTINATION "${package_dir}")
