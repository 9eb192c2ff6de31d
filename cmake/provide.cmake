# How a dependency is obtained: an installed copy, else micromamba, else a pinned download.
include("${CMAKE_CURRENT_LIST_DIR}/headers.cmake")

set(QLANE_DEPS_DIR "${PROJECT_BINARY_DIR}/deps" CACHE PATH "Where missing dependencies are put")
find_program(QLANE_MICROMAMBA micromamba DOC "Installs missing dependencies; OFF to do without")

# Creates `prefix` from conda-forge, if micromamba is there. Further arguments go to micromamba.
# A failure leaves the next source to be tried.
function(qlane_try_micromamba prefix)
  if(NOT QLANE_MICROMAMBA)
    return()
  endif()
  message(STATUS "Installing ${prefix} with micromamba")
  execute_process(
    COMMAND "${QLANE_MICROMAMBA}" create --yes --quiet --prefix "${prefix}"
            --override-channels --channel conda-forge ${ARGN}
    RESULT_VARIABLE failed)
  if(failed)
    message(WARNING "micromamba could not create ${prefix}")
    file(REMOVE_RECURSE "${prefix}")
  endif()
endfunction()

# Defines the interface target qlane_<name> for a library that headers.cmake knows.
#   CONDA        the conda-forge package
#   URL, SHA256  the source archive
#   INCLUDE      the include folder within the archive
function(qlane_provide_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONDA;URL;SHA256;INCLUDE" "")
  set(prefix "${QLANE_DEPS_DIR}/${name}")
  qlane_find_headers(folder ${name} "${prefix}/include")
  if(NOT folder)
    # Only headers are used, so one platform's package serves every host and target.
    qlane_try_micromamba("${prefix}" --platform linux-64 --no-deps "${arg_CONDA}")
    qlane_search_folder(folder ${name} "${prefix}/include")
  endif()
  if(NOT folder)
    string(TOUPPER "QLANE_${name}_INCLUDE_DIR" choice)
    message(STATUS "Using ${arg_URL}; set ${choice} to use a copy of your own")
    include(FetchContent)
    # SOURCE_SUBDIR names no real folder, so that the library's own build is not added.
    FetchContent_Declare(qlane_${name}
      URL "${arg_URL}" URL_HASH SHA256=${arg_SHA256}
      DOWNLOAD_DIR "${QLANE_DEPS_DIR}/archives/${name}" SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(qlane_${name})
    set(folder "${qlane_${name}_SOURCE_DIR}/${arg_INCLUDE}")
  endif()

  add_library(qlane_${name} INTERFACE)
  target_include_directories(qlane_${name} SYSTEM INTERFACE "${folder}")
endfunction()

function(qlane_python_runs_codegen result python)
  execute_process(COMMAND "${python}" -c "import jinja2, tomllib"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets QLANE_PYTHON to a Python that can run the code generator.
function(qlane_provide_python)
  set(prefix "${QLANE_DEPS_DIR}/python")
  set(search QLANE_PYTHON NAMES python3 python PATHS "${prefix}/bin" "${prefix}/Scripts"
             VALIDATOR qlane_python_runs_codegen DOC "Python 3.11 or later, with Jinja2")
  find_program(${search})
  if(NOT QLANE_PYTHON)
    file(REMOVE_RECURSE "${prefix}")
    qlane_try_micromamba("${prefix}" "python>=3.11" jinja2)
    find_program(${search})
  endif()
  if(NOT QLANE_PYTHON)
    find_package(Python3 3.11 QUIET COMPONENTS Interpreter)
    if(Python3_FOUND)
      execute_process(COMMAND "${Python3_EXECUTABLE}" -m venv "${prefix}")
      execute_process(COMMAND "${prefix}/bin/python" -m pip install --quiet jinja2==3.1.6)
      find_program(${search})
    endif()
  endif()
  if(NOT QLANE_PYTHON)
    message(FATAL_ERROR "The tests need Python 3.11 or later with Jinja2 (Debian: python3-jinja2). "
                        "Install it, or set QLANE_PYTHON.")
  endif()
endfunction()
