set(QLANE_SAMPLES 3 CACHE STRING "How many random variants the test custom.project adds")
set(QLANE_SAMPLE_SEED 1 CACHE STRING "The seed that picks them")

qlane_provide_python()
add_test(NAME custom.project
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DGENERATOR=${CMAKE_GENERATOR}"
          "-DCXX=${CMAKE_CXX_COMPILER}" "-DFLAGS=${CMAKE_CXX_FLAGS}" "-DPYTHON=${QLANE_PYTHON}"
          "-DHIGHWAY=$<TARGET_PROPERTY:qlane_highway,INTERFACE_INCLUDE_DIRECTORIES>"
          "-DMP11=$<TARGET_PROPERTY:qlane_mp11,INTERFACE_INCLUDE_DIRECTORIES>"
          -DSAMPLES=${QLANE_SAMPLES} -DSEED=${QLANE_SAMPLE_SEED}
          -P "${CMAKE_CURRENT_SOURCE_DIR}/run.cmake")
