# A package without libraries compiles them in the project that links them.
set(prefix "${scratch}/package")
unpack_package("${prefix}")

# A linear layer needs only this file, and the rest take a minute.
file(GLOB unused "${prefix}/share/qlane/generated/precompiled/*.cc")
list(FILTER unused EXCLUDE REGEX /gemm.cc$)
foreach(source IN LISTS unused)
  file(WRITE "${source}" "")
endforeach()

run(${configure_project} "-DFROM=${prefix}" -DCOMPONENTS=svd "-DQLANE_EIGEN_INCLUDE_DIR=${EIGEN}")
build_and_run(precompiled)
build_and_run(svd)
