find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# Sets `result` to a folder inside an installed Python package.
#
# pip installs the build's packages in a new place each time, which would recompile everything.
# So under pip the result is a copy in the build folder, whose files change only with their content.
function(echogate_find_in_package package folder result)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -X utf8 -c
            "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY ENCODING UTF8)
  file(TO_CMAKE_PATH "${found}" found)
  cmake_path(APPEND found ${folder})
  if(SKBUILD)
    file(GLOB_RECURSE names RELATIVE "${found}" "${found}/*")
    foreach(name IN LISTS names)
      configure_file("${found}/${name}" "${PROJECT_BINARY_DIR}/${package}/${name}" COPYONLY)
    endforeach()
    set(found "${PROJECT_BINARY_DIR}/${package}")
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()
