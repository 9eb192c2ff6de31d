qlane_provide_python()

add_test(NAME generated-is-current COMMAND "${QLANE_PYTHON}" -B -m qlane_codegen --stock --check)
add_test(NAME codegen
         COMMAND "${QLANE_PYTHON}" -B -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(generated-is-current codegen PROPERTIES
                     WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/codegen")
