# The archive needs nothing else, wherever it is unpacked.
set(prefix "${scratch}/moved here")
unpack_package("${prefix}")
list(APPEND configure_project "-DFROM=${prefix}" "-DQLANE_PYTHON=${PYTHON}")

refuse("compatible with requested version" ${configure_project} -DVERSION=99)
list(APPEND configure_project -DVERSION=${VERSION})
refuse("no component gemm" ${configure_project} -DCOMPONENTS=gemm)

run(${configure_project} -DCOMPONENTS=precompiled -DSPEC=${scratch}/sources/variants.toml)
build_and_run(custom)

run("${PYTHON}" "${prefix}/bin/qlane-codegen" sources/variants.toml --output by_command)
if(NOT EXISTS "${scratch}/by_command/qlane/custom/widening.h")
  message(FATAL_ERROR "qlane-codegen wrote no header")
endif()

file(REMOVE_RECURSE "${scratch}/build")
run(${configure_project})
check_project()
