# Builds project/ in a temporary folder, which stays behind only if the test fails. Its spec
# also gets SAMPLES random variants.
execute_process(COMMAND mktemp -d -t "qlane custom.XXXXXX" OUTPUT_VARIABLE scratch
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY "${CMAKE_CURRENT_LIST_DIR}/project" DESTINATION "${scratch}")
set(spec "${scratch}/project/layers.toml")

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${scratch}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run("${CMAKE_COMMAND}" -E env "PYTHONPATH=${SOURCE}/codegen"
    "${PYTHON}" -B "${CMAKE_CURRENT_LIST_DIR}/sample.py" "${spec}" ${SAMPLES} ${SEED})
run("${CMAKE_COMMAND}" -S project -B build -G "${GENERATOR}" "-DCMAKE_CXX_COMPILER=${CXX}"
    "-DCMAKE_CXX_FLAGS=-DQLANE_SINGLE_TARGET ${FLAGS}" "-DQLANE_SOURCE=${SOURCE}"
    "-DQLANE_PYTHON=${PYTHON}" "-DQLANE_HIGHWAY_INCLUDE_DIR=${HIGHWAY}"
    "-DQLANE_MP11_INCLUDE_DIR=${MP11}")
run("${CMAKE_COMMAND}" --build build)
run("${CMAKE_CTEST_COMMAND}" --test-dir build --verbose --no-tests=error)
run(build/layers_trial --time --filter blur)
run(build/no_heap)

# An edit must reach the program in one build. With ReLU6, its result is no longer 18.
file(READ "${spec}" text)
string(REPLACE "activation = \"relu\"" "activation = \"relu6\"" edited "${text}")
file(WRITE "${spec}" "${edited}")
run("${CMAKE_COMMAND}" --build build --target no_heap)
execute_process(COMMAND "${scratch}/build/no_heap" RESULT_VARIABLE status)
if(NOT status EQUAL 1)
  message(FATAL_ERROR "no_heap gave '${status}': it was not rebuilt with the edited spec")
endif()

string(REPLACE "\"s4\"" "\"s5\"" edited "${text}")
file(WRITE "${spec}" "${edited}")
execute_process(COMMAND "${CMAKE_COMMAND}" --build "${scratch}/build"
                RESULT_VARIABLE failed OUTPUT_VARIABLE report ERROR_VARIABLE report)
if(NOT failed OR NOT report MATCHES "layers.toml.*s5")
  message(FATAL_ERROR "The mistake in the spec was not reported:\n${report}")
endif()
file(REMOVE_RECURSE "${scratch}")
