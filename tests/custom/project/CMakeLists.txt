cmake_minimum_required(VERSION 3.25)
project(custom CXX)
enable_testing()
add_subdirectory("${QLANE_SOURCE}" qlane)

qlane_add_variants(layers SPEC layers.toml NAMESPACE net PRECOMPILED TEST BENCHMARK)
add_executable(no_heap no_heap.cc)
target_link_libraries(no_heap PRIVATE layers)
