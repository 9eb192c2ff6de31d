# The two static libraries, for this build and for find_package(qlane). Each is compiled only if
# something links it.

function(qlane_add_library name definition)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../" OUTPUT_VARIABLE sources)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_compile_definitions(${name} PUBLIC ${definition})
  target_link_libraries(${name} PUBLIC qlane::qlane)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for plug-ins
endfunction()

function(qlane_add_precompiled)
  qlane_add_library(qlane_precompiled QLANE_PRECOMPILED ${ARGN})
endfunction()

# The only file that compiles Eigen.
function(qlane_add_svd eigen_target)
  qlane_add_library(qlane_svd QLANE_PRECOMPILED_SVD cmake/svd.cc)
  target_compile_definitions(qlane_svd PRIVATE EIGEN_NO_DEBUG)
  target_link_libraries(qlane_svd PRIVATE ${eigen_target})
endfunction()
