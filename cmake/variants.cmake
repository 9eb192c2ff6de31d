# qlane_add_variants(), which docs/custom-builds.md describes.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

function(_qlane_python_can_generate result python)
  execute_process(COMMAND "${python}" -c "import jinja2, tomllib"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets QLANE_PYTHON. The first Python on the path is often not the one that has Jinja2.
function(_qlane_find_python)
  set(usable TRUE)
  if(Python3_EXECUTABLE AND NOT QLANE_PYTHON)
    set(hint "${Python3_EXECUTABLE}")
  endif()
  find_program(QLANE_PYTHON NAMES ${hint} python3 python
    VALIDATOR _qlane_python_can_generate NO_CMAKE_FIND_ROOT_PATH
    DOC "Python 3.11 or later with Jinja2, for qlane_add_variants")
  _qlane_python_can_generate(usable "${QLANE_PYTHON}")
  if(NOT usable)
    message(FATAL_ERROR
      "qlane_add_variants needs Python 3.11 or later with Jinja2 (QLANE_PYTHON is "
      "\"${QLANE_PYTHON}\"). Run \"python3 -m pip install jinja2\" or \"apt install "
      "python3-jinja2\", or name another Python with -DQLANE_PYTHON=<path>.")
  endif()
endfunction()

# Generates while configuring. Only the generator knows which headers a spec gives, and a build
# tool would notice a change to one that no rule names only in the next build.
function(_qlane_generate target spec folder)
  get_property(codegen GLOBAL PROPERTY QLANE_CODEGEN_DIR)
  if(NOT codegen AND QLANE_CODEGEN_DIR)
    set(codegen "${QLANE_CODEGEN_DIR}")
  elseif(NOT codegen)
    set(codegen "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../codegen")
  endif()
  cmake_path(NORMAL_PATH codegen)
  set(package "${codegen}/qlane_codegen")
  file(GLOB_RECURSE generator "${package}/*.py" "${package}/*.toml" "${package}/*.j2")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${spec}" ${generator})

  _qlane_find_python()
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_prepend:${codegen}"
            "${QLANE_PYTHON}" -B -m qlane_codegen "${spec}" --output "${folder}" ${ARGN}
    WORKING_DIRECTORY "${codegen}"
    RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE report)
  if(NOT status EQUAL 0)
    # CMake rewraps the lines of a message unless they are indented.
    string(REPLACE "\n" "\n " report "${report}")
    message(FATAL_ERROR "qlane_add_variants(${target}) could not generate:\n ${report}")
  endif()
endfunction()

function(qlane_add_variants target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PRECOMPILED;TEST;BENCHMARK" "SPEC;NAMESPACE" "")
  set(spec "${arg_SPEC}")
  cmake_path(ABSOLUTE_PATH spec NORMALIZE)
  set(mistake "")
  if(target MATCHES "^(SPEC|NAMESPACE|PRECOMPILED|TEST|BENCHMARK)$")
    set(mistake "the name of a new target must come first")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    set(mistake "unknown argument: ${unknown}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    set(mistake "no value after ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_SPEC)
    set(mistake "SPEC is required")
  elseif(NOT EXISTS "${spec}" OR IS_DIRECTORY "${spec}")
    set(mistake "SPEC is not a file: ${spec}")
  elseif(TARGET ${target})
    set(mistake "that target already exists")
  endif()
  if(mistake)
    message(FATAL_ERROR "qlane_add_variants(${target}): ${mistake}\n"
      " qlane_add_variants(<target> SPEC <file> [NAMESPACE <ns>] [PRECOMPILED] [TEST] [BENCHMARK])")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/qlane_variants/${target}")
  set(options "")
  if(DEFINED arg_NAMESPACE)
    list(APPEND options "--namespace=${arg_NAMESPACE}")
  endif()
  if(arg_PRECOMPILED)
    list(APPEND options --precompiled)
  endif()
  if(arg_TEST OR arg_BENCHMARK)
    list(APPEND options --trial)
  endif()
  _qlane_generate(${target} "${spec}" "${folder}" ${options})

  if(arg_PRECOMPILED)
    # It has every kernel of the spec. Those that qlane::precompiled has too are template
    # instantiations, of which the linker keeps one.
    add_library(${target} STATIC "${folder}/precompiled.cc")
    set(scope PUBLIC)
    target_compile_definitions(${target} PUBLIC QLANE_PRECOMPILED)
  else()
    add_library(${target} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${target} ${scope} qlane::qlane)

  if(arg_TEST OR arg_BENCHMARK)
    add_executable(${target}_trial "${folder}/trial.cc")
    target_link_libraries(${target}_trial PRIVATE ${target})
  endif()
  if(arg_TEST)
    add_test(NAME ${target}.reference COMMAND ${target}_trial --check)
  endif()
endfunction()
