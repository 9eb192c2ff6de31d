# A package without Highway and Mp11 says what it lacks, and uses the copies that it is shown.
set(prefix "${scratch}/package")
unpack_package("${prefix}" -DQLANE_INSTALL_DEPENDENCIES=OFF)
file(WRITE "${scratch}/old/include/hwy/base.h" "#define HWY_MAJOR 1\n#define HWY_MINOR 0\n")
# The search sees old/, and none of the machine's copies.
list(APPEND configure_project "-DFROM=${prefix}" "-DCMAKE_INCLUDE_PATH=/include"
     "-DCMAKE_FIND_ROOT_PATH=${scratch}/old" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)

refuse("Ignoring the Highway.*Set QLANE_HIGHWAY_INCLUDE_DIR" ${configure_project})
refuse("has no highway that qlane can use"
       ${configure_project} "-DQLANE_HIGHWAY_INCLUDE_DIR=${scratch}/old/include")
refuse("Set QLANE_MP11_INCLUDE_DIR" ${configure_project} "-DQLANE_HIGHWAY_INCLUDE_DIR=${HIGHWAY}")
refuse("Set QLANE_EIGEN_INCLUDE_DIR" ${configure_project} ${dependencies} -DCOMPONENTS=svd)
run(${configure_project} -DCOMPONENTS=)
check_project()
