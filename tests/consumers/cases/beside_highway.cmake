# Without the optimizer, so that no missing or repeated definition is inlined away.
compile_and_run(${source_tree_flags} ${strict} sources/highway_first.cc sources/highway_last.cc)
