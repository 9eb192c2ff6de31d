# Wild and seeded problems for every operator. libFuzzer drives them in qlane-fuzz, and seeded
# bytes in qlane-seeded.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "(libfuzzer|_test).cc$")
add_library(qlane_fuzzing OBJECT ${sources})
target_link_libraries(qlane_fuzzing PUBLIC qlane_test_data qlane::svd)
qlane_join_sources(qlane_fuzzing 0)

add_executable(qlane-seeded seeded_test.cc)
target_link_libraries(qlane-seeded PRIVATE qlane_fuzzing qlane_test_main)
add_test(NAME seeded COMMAND qlane-seeded --test-suite-exclude=hash,large)
add_test(NAME seeded.hash COMMAND qlane-seeded --test-suite=hash)
add_test(NAME seeded.large COMMAND qlane-seeded --test-suite=large)

if(QLANE_BUILD_FUZZER)
  add_executable(qlane-fuzz libfuzzer.cc)
  target_link_libraries(qlane-fuzz PRIVATE qlane_fuzzing)
  target_link_options(qlane-fuzz PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz COMMAND qlane-fuzz -seed=1 -runs=4000 -len_control=0 -max_len=256 -timeout=30)
endif()
