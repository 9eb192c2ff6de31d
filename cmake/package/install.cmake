# The install rules and the archive. share/qlane mirrors the source tree, so that its CMake files
# and the generator work the same in both.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(templates "${CMAKE_CURRENT_LIST_DIR}")
set(staged "${PROJECT_BINARY_DIR}/package")
set(share "${CMAKE_INSTALL_DATADIR}/qlane")
# Private, so that they neither replace nor hide a copy that other programs use.
set(third_party "${CMAKE_INSTALL_INCLUDEDIR}/qlane/third_party")

# Installed files find each other by relative paths, so that the package can be moved.
function(qlane_path_between result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH path "${from}" "${to}")
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(qlane_install_pkg_config name folder)
  qlane_path_between(to_include "${folder}/pkgconfig" "${CMAKE_INSTALL_INCLUDEDIR}")
  configure_file("${templates}/${name}.pc.in" "${staged}/${name}.pc" @ONLY)
  install(FILES "${staged}/${name}.pc" DESTINATION "${folder}/pkgconfig")
endfunction()

install(DIRECTORY include/qlane generated/qlane TYPE INCLUDE)
install(DIRECTORY generated/precompiled DESTINATION "${share}/generated")
install(DIRECTORY codegen/qlane_codegen DESTINATION "${share}/codegen" PATTERN __pycache__ EXCLUDE)
install(FILES cmake/headers.cmake cmake/libraries.cmake cmake/svd.cc cmake/variants.cmake
        DESTINATION "${share}/cmake")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

qlane_path_between(to_codegen "${CMAKE_INSTALL_BINDIR}" "${share}/codegen")
configure_file("${templates}/qlane-codegen.in" "${staged}/qlane-codegen" @ONLY)
install(PROGRAMS "${staged}/qlane-codegen" TYPE BIN)

if(QLANE_INSTALL_DEPENDENCIES)
  get_target_property(highway qlane_highway INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(mp11 qlane_mp11 INTERFACE_INCLUDE_DIRECTORIES)
  # All of Highway, since a file that includes qlane gets its own Highway headers from here too.
  install(DIRECTORY "${highway}/hwy/" DESTINATION "${third_party}/highway/hwy"
          FILES_MATCHING PATTERN *.h)
  install(DIRECTORY "${mp11}/boost/mp11/" DESTINATION "${third_party}/mp11/boost/mp11")
  install(FILES "${mp11}/boost/mp11.hpp" DESTINATION "${third_party}/mp11/boost")
  set(dependency_flags [[ -isystem${bundled}/highway -isystem${bundled}/mp11]])
  set(dependency_modules "")
else()
  set(dependency_flags "")
  set(dependency_modules "libhwy >= 1.4")
endif()
qlane_install_pkg_config(qlane "${CMAKE_INSTALL_DATADIR}")

set(to_library "")
set(architecture_independent ARCH_INDEPENDENT)
if(QLANE_INSTALL_PRECOMPILED)
  set_target_properties(qlane_precompiled PROPERTIES EXCLUDE_FROM_ALL OFF)
  set(library "${CMAKE_STATIC_LIBRARY_PREFIX}qlane_precompiled${CMAKE_STATIC_LIBRARY_SUFFIX}")
  install(FILES $<TARGET_FILE:qlane_precompiled> TYPE LIB RENAME "${library}")
  qlane_install_pkg_config(qlane-precompiled "${CMAKE_INSTALL_LIBDIR}")
  qlane_path_between(to_library "${share}/cmake" "${CMAKE_INSTALL_LIBDIR}/${library}")
  set(architecture_independent "")
endif()

qlane_path_between(to_include "${share}/cmake" "${CMAKE_INSTALL_INCLUDEDIR}")
configure_file("${templates}/qlaneConfig.cmake.in" "${staged}/qlaneConfig.cmake" @ONLY)
# Before 1.0, a minor version may change the API.
write_basic_package_version_file("${staged}/qlaneConfigVersion.cmake"
  VERSION ${QLANE_VERSION} COMPATIBILITY SameMinorVersion ${architecture_independent})
install(FILES "${staged}/qlaneConfig.cmake" "${staged}/qlaneConfigVersion.cmake"
        DESTINATION "${share}/cmake")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VERSION ${QLANE_VERSION})
  set(CPACK_PACKAGE_FILE_NAME qlane-${QLANE_VERSION})
  if(QLANE_INSTALL_PRECOMPILED)
    string(APPEND CPACK_PACKAGE_FILE_NAME -${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  endif()
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES [[/\.git/]] [[/\.[a-z]+_cache/]] /__pycache__/
      "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
