unpack_package("${scratch}/package")
ask_pkg_config("${scratch}/package" qlane)
compile_and_run(-std=c++20 ${quick} ${strict} sources/stock.cc ${flags})
