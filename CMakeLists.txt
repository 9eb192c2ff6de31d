cmake_minimum_required(VERSION 3.25)

# Before project(), which would fill in its own defaults. A parent project keeps its settings.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
  set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Compiler flags of release builds")
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

project(qlane DESCRIPTION "Quantized neural network kernels" LANGUAGES CXX)
# Not through project(), which would hand it to a parent project that has no version.
set(QLANE_VERSION 0.1.0)

option(QLANE_BUILD_TESTS "Build the tests and qlane-conformance" ${PROJECT_IS_TOP_LEVEL})
option(QLANE_BUILD_EXAMPLES "Build the examples and the demo" ${PROJECT_IS_TOP_LEVEL})
option(QLANE_BUILD_BENCH "Build qlane-bench" OFF)
option(QLANE_BUILD_FUZZER "With the tests, build qlane-fuzz; needs Clang" OFF)
option(QLANE_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(QLANE_INSTALL_DEPENDENCIES "Install private copies of Highway and Mp11" ON)
option(QLANE_INSTALL_PRECOMPILED "Build qlane::precompiled and install the library" OFF)
option(QLANE_UNITY_BUILD "Compile many files as one: faster from scratch, slower after an edit" OFF)
set(QLANE_CONFORMANCE_DIR "" CACHE PATH "A folder of conformance vectors for ctest to run")

include(cmake/libraries.cmake)
include(cmake/dependencies.cmake)
include(cmake/variants.cmake)

add_library(qlane INTERFACE)
add_library(qlane::qlane ALIAS qlane)
target_include_directories(qlane INTERFACE include generated)
target_compile_features(qlane INTERFACE cxx_std_20)
target_link_libraries(qlane INTERFACE qlane_highway qlane_mp11)

add_library(qlane_warnings INTERFACE)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(qlane_warnings INTERFACE -Wall -Wextra -Wpedantic -Wconversion)
endif()

function(qlane_join_sources target batch_size)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${QLANE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE ${batch_size})
endfunction()

file(GLOB precompiled_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     generated/precompiled/*.cc)
qlane_add_precompiled(${precompiled_sources})
add_library(qlane::precompiled ALIAS qlane_precompiled)
target_link_libraries(qlane_precompiled PRIVATE qlane_warnings)
qlane_join_sources(qlane_precompiled 4)

if(QLANE_INSTALL)
  include(cmake/package/install.cmake)
endif()
if(QLANE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/codegen)
  endif()
endif()
if(QLANE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(QLANE_BUILD_EXAMPLES)
  add_subdirectory(docs/examples)
endif()
