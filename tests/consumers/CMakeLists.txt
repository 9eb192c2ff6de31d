# Programs that use qlane as its users do. All but the first are built outside the source tree.
add_executable(qlane-fast-math sources/fast_math.cc)
target_link_libraries(qlane-fast-math PRIVATE qlane::qlane qlane_warnings)
target_compile_options(qlane-fast-math PRIVATE -ffast-math -ffp-contract=fast)
add_test(NAME consumers.fast_math COMMAND qlane-fast-math)

qlane_provide_python()
find_package(Git QUIET)
find_package(PkgConfig QUIET)
find_program(QLANE_GCC g++ DOC "The g++ that the consumer tests use")
find_program(QLANE_CLANG NAMES clang++-22 clang++ DOC "The Clang that the consumer tests use")

set(settings "${CMAKE_CURRENT_BINARY_DIR}/settings-$<CONFIG>.cmake")
file(GENERATE OUTPUT "${settings}" CONTENT "
set(SOURCE [[${PROJECT_SOURCE_DIR}]])
set(BUILD [[${PROJECT_BINARY_DIR}]])
set(BUILD_FLAGS [[${CMAKE_CXX_FLAGS}]])
set(GENERATOR [[${CMAKE_GENERATOR}]])
set(VERSION ${QLANE_VERSION})
set(LIBDIR [[${CMAKE_INSTALL_LIBDIR}]])
set(LIBRARY [[$<TARGET_FILE:qlane_precompiled>]])
set(HIGHWAY [[$<TARGET_PROPERTY:qlane_highway,INTERFACE_INCLUDE_DIRECTORIES>]])
set(MP11 [[$<TARGET_PROPERTY:qlane_mp11,INTERFACE_INCLUDE_DIRECTORIES>]])
set(EIGEN [[$<TARGET_PROPERTY:qlane_eigen,INTERFACE_INCLUDE_DIRECTORIES>]])
set(GIT [[${GIT_EXECUTABLE}]])
set(PKG_CONFIG [[${PKG_CONFIG_EXECUTABLE}]])
set(PYTHON [[${QLANE_PYTHON}]])
")

# A case is listed as disabled unless `possible` is true.
function(qlane_add_consumer name case compiler possible)
  add_test(NAME consumers.${name}
    COMMAND "${CMAKE_COMMAND}" "-DSETTINGS=${settings}" -DCASE=${case} "-DCXX=${compiler}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/run_case.cmake")
  if(NOT possible)
    set_tests_properties(consumers.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

function(qlane_add_way case possible)
  qlane_add_consumer(${case} ${case} "${CMAKE_CXX_COMPILER}" "${possible}")
endfunction()

qlane_add_way(add_subdirectory ON)
qlane_add_way(fetch_content "${GIT_FOUND}")
qlane_add_way(find_package ON)
qlane_add_way(installed_library ${QLANE_INSTALL_PRECOMPILED})
qlane_add_way(on_demand ON)
qlane_add_way(own_dependencies ON)
qlane_add_way(pkg_config "${PKG_CONFIG_FOUND}")

foreach(case IN ITEMS bare beside_highway impossible own_dispatch)
  qlane_add_consumer(${case}.gcc ${case} "${QLANE_GCC}" "${QLANE_GCC}")
  qlane_add_consumer(${case}.clang ${case} "${QLANE_CLANG}" "${QLANE_CLANG}")
endforeach()
