# QLANE_INSTALL_PRECOMPILED: this build's library is installed, and nothing compiles it again.
set(prefix "${scratch}/moved")
run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${scratch}/package")
file(RENAME "${scratch}/package" "${prefix}")
file(REMOVE_RECURSE "${prefix}/share/qlane/generated")

run(${configure_project} "-DFROM=${prefix}")
build_and_run(precompiled)

if(PKG_CONFIG)
  ask_pkg_config("${prefix}" qlane-precompiled)
  compile_and_run(-std=c++20 ${build_flags} ${strict} sources/stock.cc ${flags})
endif()
