# What qlane depends on. Each dependency is looked for only if an enabled part needs it.
include("${CMAKE_CURRENT_LIST_DIR}/provide.cmake")

option(QLANE_BUILD_SVD "Define qlane::svd, which needs Eigen" OFF)

qlane_provide_headers(highway
  CONDA libhwy=1.4
  URL https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz
  SHA256 e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c
  INCLUDE .)

qlane_provide_headers(mp11
  CONDA libboost-headers>=1.82
  URL https://github.com/boostorg/mp11/archive/refs/tags/boost-1.82.0.zip
  SHA256 81431bdc44c439a324e02c07ed067f8f556419fd86f2d8b486ff568df6aac899
  INCLUDE include)

if(QLANE_BUILD_TESTS)
  qlane_provide_headers(doctest
    CONDA doctest=2
    URL https://github.com/doctest/doctest/archive/refs/tags/v2.4.12.tar.gz
    SHA256 73381c7aa4dee704bd935609668cf41880ea7f19fa0504a200e13b74999c2d70
    INCLUDE .)
endif()

if(QLANE_BUILD_TESTS OR QLANE_BUILD_BENCH)
  qlane_provide_headers(json
    CONDA nlohmann_json=3
    URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz
    SHA256 42f6e95cad6ec532fd372391373363b62a14af6d771056dbfc86160e6dfff7aa
    INCLUDE single_include)
endif()

if(QLANE_BUILD_SVD OR QLANE_BUILD_TESTS OR QLANE_BUILD_BENCH)
  qlane_provide_headers(eigen
    CONDA eigen=5
    URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
    SHA256 8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72
    INCLUDE .)

  qlane_add_svd(qlane_eigen)
  add_library(qlane::svd ALIAS qlane_svd)
  if(QLANE_BUILD_TESTS AND (CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES -fsanitize))
    target_compile_options(qlane_svd PRIVATE -O0)  # running its tests takes less than optimizing it
  endif()
  target_link_libraries(qlane_svd PRIVATE qlane_warnings)
endif()

if(QLANE_BUILD_BENCH)
  # Compiled code has to match the C++ runtime in use, so conda-forge's build is not a candidate.
  set(BENCHMARK_ENABLE_INSTALL OFF)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  include(FetchContent)
  FetchContent_Declare(benchmark
    URL https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
    URL_HASH SHA256=32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
    DOWNLOAD_DIR "${QLANE_DEPS_DIR}/archives/benchmark"
    SYSTEM
    FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(benchmark)
endif()
