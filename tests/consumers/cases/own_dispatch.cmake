foreach(order IN ITEMS -DQLANE_FIRST -DQLANE_LAST)
  # Two or three of Highway's targets show as much as all of them.
  set(flags ${source_tree_flags} ${strict} -Isources ${order} sources/own_dispatch.cc
      "-DHWY_DISABLED_TARGETS=(~(HWY_BASELINE_TARGETS|HWY_AVX2|HWY_SVE))")
  compile_and_run(${flags} ${build_flags} -DQLANE_PRECOMPILED "${LIBRARY}")
  refuse("must use qlane's precompiled mode" "${CXX}" ${flags} -fsyntax-only -Wfatal-errors)
endforeach()
