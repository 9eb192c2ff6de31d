add_library(qlane_test_common INTERFACE)
target_include_directories(qlane_test_common INTERFACE .)
target_link_libraries(qlane_test_common INTERFACE qlane_warnings)

# Tensors, random values and executors. The kernels keep their own flags, and -O1 halves the time
# to compile the tests.
set(data_sources executors.cc guarded_memory.cc random.cc tensor.cc)
list(TRANSFORM data_sources PREPEND support/)
add_library(qlane_test_data STATIC ${data_sources})
qlane_join_sources(qlane_test_data 0)
target_compile_options(qlane_test_data PUBLIC $<$<CONFIG:Release>:-O1>)
find_package(Threads REQUIRED)
target_link_libraries(qlane_test_data PUBLIC qlane::precompiled qlane_test_common Threads::Threads)
if(NOT CMAKE_CROSSCOMPILING)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
if(OpenMP_CXX_FOUND)
  target_link_libraries(qlane_test_data PUBLIC OpenMP::OpenMP_CXX)
endif()

# doctest, the checks that use it, and the replaced operator new.
file(GLOB main_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" support/*.cc)
list(REMOVE_ITEM main_sources ${data_sources})
add_library(qlane_test_main OBJECT ${main_sources})
qlane_join_sources(qlane_test_main 0)
set_source_files_properties(support/main.cc support/allocations.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(qlane_test_main PUBLIC qlane_test_data qlane_doctest)
target_compile_definitions(qlane_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Unit tests. A new file or folder needs no entry here. Each *_test.cc and each adapter has a
# namespace of its own, so that they can be compiled as one.
file(GLOB unit_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cc)
list(FILTER unit_sources EXCLUDE REGEX "^(codegen|conformance|consumers|custom|fuzz|support)/")
set(test_cases ${unit_sources})
list(FILTER test_cases INCLUDE REGEX _test.cc$)
list(REMOVE_ITEM unit_sources ${test_cases})
add_executable(qlane-tests ${unit_sources} ${test_cases})
qlane_join_sources(qlane-tests 22)
target_link_libraries(qlane-tests PRIVATE qlane_test_main qlane::svd)
add_test(NAME unit COMMAND qlane-tests --test-suite-exclude=large)
add_test(NAME unit.large COMMAND qlane-tests --test-suite=large)

add_subdirectory(fuzz)

# The conformance runner.
file(GLOB adapter_sources CONFIGURE_DEPENDS conformance/adapters/*.cc)
add_library(qlane_adapters OBJECT ${adapter_sources})
target_link_libraries(qlane_adapters PUBLIC
  qlane::precompiled qlane::svd qlane_json qlane_test_common)
# They only pass a few small tensors on, but instantiate a great deal.
target_compile_options(qlane_adapters PRIVATE -O0)
qlane_join_sources(qlane_adapters 0)

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cc)
add_executable(qlane-conformance ${conformance_sources})
target_link_libraries(qlane-conformance PRIVATE qlane_adapters)
target_compile_options(qlane-conformance PRIVATE $<$<CONFIG:Release>:-O1>)
qlane_join_sources(qlane-conformance 0)

function(qlane_add_runner_test name script definition)
  set(runner ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:qlane-conformance>)
  add_test(NAME conformance.${name}
    COMMAND "${CMAKE_COMMAND}" "-DRUNNER=${runner}" "-D${definition}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/conformance/${script}")
endfunction()

if(QLANE_CONFORMANCE_DIR)
  qlane_add_runner_test(vectors every_target.cmake "VECTORS=${QLANE_CONFORMANCE_DIR}")
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

qlane_add_runner_test(runner runner_test.cmake "SCRATCH=${CMAKE_CURRENT_BINARY_DIR}/runner_files")

add_test(NAME include-order
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include/qlane"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/core/include_order.cmake")

add_subdirectory(consumers)
add_subdirectory(custom)
add_subdirectory(lint EXCLUDE_FROM_ALL)
