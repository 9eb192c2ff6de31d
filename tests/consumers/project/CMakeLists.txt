# A user's project. WAY says how it gets qlane, and FROM from where.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

# The settings in force, apart from qlane's own and those of the commands that bring it in.
function(list_settings result)
  get_cmake_property(names CACHE_VARIABLES)
  list(APPEND names CMAKE_CXX_EXTENSIONS CMAKE_CXX_STANDARD CMAKE_MODULE_PATH)
  list(FILTER names EXCLUDE REGEX "^(QLANE_|qlane_|FETCHCONTENT_|GIT_|FIND_PACKAGE_MESSAGE_)")
  foreach(name IN LISTS names)
    list(APPEND settings "${name}=${${name}}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

list_settings(before)
if(WAY STREQUAL "add_subdirectory")
  add_subdirectory("${FROM}" qlane)
elseif(WAY STREQUAL "fetch_content")
  include(FetchContent)
  FetchContent_Declare(qlane GIT_REPOSITORY "${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(qlane)
else()
  # Twice, as in a project whose dependencies use qlane too.
  find_package(qlane REQUIRED PATHS "${FROM}" NO_DEFAULT_PATH)
  find_package(qlane ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
endif()
list_settings(changed)
list(REMOVE_ITEM changed ${before})
if(changed)
  message(FATAL_ERROR "qlane changed the project's settings: ${changed}")
endif()

set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)  # so that warnings in qlane's headers show
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_executable(header_only ../sources/stock.cc)
target_link_libraries(header_only PRIVATE qlane::qlane)

add_executable(precompiled EXCLUDE_FROM_ALL ../sources/stock.cc)
target_link_libraries(precompiled PRIVATE qlane::precompiled)

if(TARGET qlane::svd)
  add_executable(svd EXCLUDE_FROM_ALL ../sources/svd.cc)
  target_link_libraries(svd PRIVATE qlane::svd)
endif()

if(SPEC)
  qlane_add_variants(variants SPEC "${SPEC}")
  add_executable(custom EXCLUDE_FROM_ALL ../sources/custom.cc)
  target_link_libraries(custom PRIVATE variants)
endif()
