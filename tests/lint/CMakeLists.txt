# Never built. It puts the sources that tests compile elsewhere into the compile database, for
# clang-tidy.
qlane_add_variants(qlane_lint_layers SPEC ../custom/project/layers.toml NAMESPACE net BENCHMARK)
qlane_add_variants(qlane_lint_widening SPEC ../consumers/sources/variants.toml)

set(consumers custom.cc own_dispatch.cc stock.cc svd.cc)
list(TRANSFORM consumers PREPEND ../consumers/sources/)
add_library(qlane_lint OBJECT ${consumers} ../custom/project/no_heap.cc)
target_include_directories(qlane_lint PRIVATE ../consumers/sources)
target_link_libraries(qlane_lint PRIVATE
  qlane_lint_layers qlane_lint_widening qlane::precompiled qlane::svd)
target_link_libraries(qlane_lint_layers_trial PRIVATE qlane::precompiled)

add_library(qlane_lint_header_only OBJECT
  ../consumers/sources/highway_first.cc ../consumers/sources/highway_last.cc)
target_link_libraries(qlane_lint_header_only PRIVATE qlane::qlane)
