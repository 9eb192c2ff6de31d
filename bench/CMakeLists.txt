file(GLOB sources CONFIGURE_DEPENDS harness/*.cc ops/*.cc peak/*.cc)
add_executable(qlane-bench main.cc peers/peer.cc ${sources})
set(QLANE_BENCH_OPTIONS "" CACHE STRING "Compiler options for qlane-bench, but not for the kernels")
target_compile_options(qlane-bench PRIVATE ${QLANE_BENCH_OPTIONS})
target_include_directories(qlane-bench PRIVATE .)
target_link_libraries(qlane-bench PRIVATE
  qlane::precompiled qlane::svd qlane_json qlane_warnings benchmark::benchmark)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_FOUND)
  # By flag, not by library path, so that the peers' copy of the runtime can serve qlane too.
  separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  target_compile_options(qlane-bench PRIVATE ${openmp_flags})
  target_link_options(qlane-bench PRIVATE ${openmp_flags})
endif()

include(peers/peers.cmake)
if(OpenMP_FOUND)
  add_subdirectory(models)
endif()

if(QLANE_BUILD_TESTS)
  qlane_provide_python()
  add_test(NAME bench-report
           COMMAND "${QLANE_PYTHON}" -B -m unittest tests/test_report.py
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME bench-command
           COMMAND "${CMAKE_COMMAND}" -E env "QLANE_BENCH=$<TARGET_FILE:qlane-bench>"
                   "${QLANE_PYTHON}" -B -m unittest tests/test_command.py
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()
