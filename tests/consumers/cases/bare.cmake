# No build system and no library, with run-time dispatch. Some warnings need the optimizer.
compile_and_run(${source_tree_flags} -O2 ${strict} sources/stock.cc)
