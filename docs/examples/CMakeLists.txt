# The examples use qlane as a new user does: headers only.
add_executable(qlane-example-linear linear.cc)
target_link_libraries(qlane-example-linear PRIVATE qlane::qlane qlane_warnings)

add_executable(qlane-demo digits/main.cc)
target_link_libraries(qlane-demo PRIVATE qlane::qlane qlane_warnings)

set(demo qlane-demo "${CMAKE_CURRENT_SOURCE_DIR}/digits")
add_custom_target(run-demo COMMAND ${demo} USES_TERMINAL VERBATIM)

if(QLANE_BUILD_TESTS)
    # The thread pool is in Highway's compiled libraries, which a source archive does not bring.
  get_target_property(highway qlane_highway INTERFACE_INCLUDE_DIRECTORIES)
  find_library(QLANE_HWY_LIBRARY hwy PATHS "${highway}/../lib" NO_DEFAULT_PATH)
  find_library(QLANE_HWY_CONTRIB_LIBRARY hwy_contrib PATHS "${highway}/../lib" NO_DEFAULT_PATH)
  if(QLANE_HWY_CONTRIB_LIBRARY AND CMAKE_SYSTEM_NAME STREQUAL Linux
     AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    find_package(Threads REQUIRED)
    add_executable(qlane-example-threads threads.cc)
    target_link_libraries(qlane-example-threads PRIVATE qlane::precompiled qlane_warnings
      "${QLANE_HWY_CONTRIB_LIBRARY}" "${QLANE_HWY_LIBRARY}" Threads::Threads)
    add_test(NAME example-threads COMMAND qlane-example-threads)
  endif()

    include(snippets.cmake)

  add_test(NAME demo COMMAND ${demo})
  add_test(NAME example-linear COMMAND qlane-example-linear)
  set_tests_properties(example-linear PROPERTIES PASS_REGULAR_EXPRESSION "^20 -8\n$")
  add_test(NAME readme-quotes-example
           COMMAND "${CMAKE_COMMAND}" "-DPAGE=${PROJECT_SOURCE_DIR}/README.md"
                   "-DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/linear.cc"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/quoted.cmake")
endif()
