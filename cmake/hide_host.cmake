# For toolchain files. Headers in the host's /usr/include must not be found: that would put the
# host's C library on the include path.
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_IGNORE_PATH /usr/include)
