# Runs cases/CASE.cmake in a new temporary folder, `scratch`, which stays behind only if it fails.
cmake_minimum_required(VERSION 3.25)
include("${SETTINGS}")

execute_process(COMMAND mktemp -d -t qlane-consumer.XXXXXX OUTPUT_VARIABLE scratch
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Working in ${scratch}")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/project" "${CMAKE_CURRENT_LIST_DIR}/sources"
     DESTINATION "${scratch}")

set(strict -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wconversion -Werror)
# Where the kernels are not the point, they are compiled for one target only.
set(quick -DHWY_COMPILE_ONLY_STATIC)
set(source_tree_flags -std=c++20 "-I${SOURCE}/include" "-I${SOURCE}/generated"
    "-isystem${HIGHWAY}" "-isystem${MP11}")
set(dependencies "-DQLANE_HIGHWAY_INCLUDE_DIR=${HIGHWAY}" "-DQLANE_MP11_INCLUDE_DIR=${MP11}")
set(cmake_configure "${CMAKE_COMMAND}" -G "${GENERATOR}" "-DCMAKE_CXX_COMPILER=${CXX}")
list(JOIN strict " " project_flags)
set(project_flags "${BUILD_FLAGS} ${quick} ${project_flags}")
set(configure_project ${cmake_configure} -S project -B build "-DCMAKE_CXX_FLAGS=${project_flags}")
separate_arguments(build_flags UNIX_COMMAND "${BUILD_FLAGS}")

# Runs a command that must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${scratch}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(failed)
    list(JOIN ARGN " " command)
    message(NOTICE "${output}${errors}")
    message(FATAL_ERROR "Failed (${failed}): ${command}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Runs a command that must fail, with a message that matches `pattern`.
function(refuse pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${scratch}"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  string(REGEX REPLACE "[ \n]+" " " unwrapped "${output}")
  if(NOT failed OR NOT unwrapped MATCHES "${pattern}")
    list(JOIN ARGN " " command)
    message(NOTICE "${output}")
    message(FATAL_ERROR "Should have failed with '${pattern}': ${command}")
  endif()
endfunction()

function(compile_and_run)
  run("${CXX}" ${ARGN} -o program)
  run(./program)
endfunction()

function(build_and_run target)
  run("${CMAKE_COMMAND}" --build build --target ${target})
  run(build/${target})
endfunction()

# Builds and runs the project, and checks that qlane has added nothing to it.
function(check_project)
  run("${CMAKE_COMMAND}" --build build)
  run(build/header_only)

  file(GLOB_RECURSE objects "${scratch}/build/*.o")
  list(FILTER objects EXCLUDE REGEX /header_only.dir/)
  if(objects)
    message(FATAL_ERROR "The project did not ask for ${objects}")
  endif()

  file(STRINGS "${scratch}/build/compile_commands.json" command REGEX "command.*/header_only.dir/")
  string(REGEX MATCHALL " -[^ ]+" flags "${command}")
  list(TRANSFORM flags STRIP)
  list(REMOVE_ITEM flags ${build_flags} ${quick} ${strict} -isystem -std=gnu++20 -o -c)
  list(FILTER flags EXCLUDE REGEX ^-I)
  if(flags OR NOT command)
    message(FATAL_ERROR "Unexpected flags '${flags}' in: ${command}")
  endif()

  run("${CMAKE_CTEST_COMMAND}" --test-dir build --show-only)
  if(NOT output MATCHES "Total Tests: 0")
    message(FATAL_ERROR "The project has tests of qlane's:\n${output}")
  endif()

  run("${CMAKE_COMMAND}" --install build --prefix "${scratch}/installed")
  if(EXISTS "${scratch}/installed")
    message(FATAL_ERROR "The project installs files of qlane's:\n${output}")
  endif()
endfunction()

# Sets `flags` to what pkg-config says about a module under `prefix`.
function(ask_pkg_config prefix module)
  set(ENV{PKG_CONFIG_PATH} "${prefix}/share/pkgconfig:${prefix}/${LIBDIR}/pkgconfig")
  run("${PKG_CONFIG}" --cflags --libs "${module} = ${VERSION}")
  separate_arguments(flags UNIX_COMMAND "${output}")
  set(flags "${flags}" PARENT_SCOPE)
endfunction()

# Installs qlane, without building anything, into an archive, and unpacks that at `prefix`.
function(unpack_package prefix)
  run(${cmake_configure} -S "${SOURCE}" -B qlane -DQLANE_BUILD_TESTS=OFF -DQLANE_BUILD_EXAMPLES=OFF
      ${dependencies} ${ARGN})
  run("${CMAKE_CPACK_COMMAND}" --config qlane/CPackConfig.cmake -B qlane)
  file(ARCHIVE_EXTRACT INPUT "${scratch}/qlane/qlane-${VERSION}.tar.gz" DESTINATION "${scratch}")
  file(RENAME "${scratch}/qlane-${VERSION}" "${prefix}")
  file(REMOVE_RECURSE "${scratch}/qlane")
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/cases/${CASE}.cmake")
file(REMOVE_RECURSE "${scratch}")
