# Finds copies of the header-only dependencies, for this build and for find_package(qlane).

# Distributions still ship Highway 1.0, which must not hide a newer copy.
function(qlane_highway_is_recent result folder)
  file(STRINGS "${folder}/hwy/base.h" defines REGEX "^#define HWY_(MAJOR|MINOR) ")
  string(REGEX MATCHALL "[0-9]+" numbers "${defines}")
  list(JOIN numbers . version)
  if(NOT version VERSION_GREATER_EQUAL 1.4)
    message(STATUS "Ignoring the Highway in ${folder}: qlane needs 1.4 or later")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the include folder of a suitable copy of `name`, or to a false value. Further
# arguments go to find_path.
function(qlane_search_headers result name)
  set(search_doctest NAMES doctest/doctest.h)
  set(search_eigen NAMES Eigen/src/Core/IndexedView.h PATH_SUFFIXES eigen3)  # new in 3.4
  set(search_highway NAMES hwy/base.h VALIDATOR qlane_highway_is_recent)
  set(search_json NAMES nlohmann/json.hpp)
  set(search_mp11 NAMES boost/mp11.hpp)
  find_path(qlane_headers ${search_${name}} ${ARGN} NO_CACHE)
  set(${result} "${qlane_headers}" PARENT_SCOPE)
endfunction()

function(qlane_search_folder result name folder)
  qlane_search_headers(found ${name} PATHS "${folder}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# The copy that QLANE_<NAME>_INCLUDE_DIR names, else the one in `preferred`, else an installed one.
function(qlane_find_headers result name preferred)
  string(TOUPPER "QLANE_${name}_INCLUDE_DIR" choice)
  if(${choice})
    qlane_search_folder(found ${name} "${${choice}}")
    if(NOT found)
      message(FATAL_ERROR "${choice} is ${${choice}}, which has no ${name} that qlane can use")
    endif()
  else()
    qlane_search_folder(found ${name} "${preferred}")
    if(NOT found)
      qlane_search_headers(found ${name})
    endif()
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()
