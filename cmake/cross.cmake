# Toolchain file: static Linux programs for CMAKE_SYSTEM_PROCESSOR, which ctest runs under qemu.
# Clang 22 builds every Arm and RISC-V target of Highway; g++ 12 lacks RVV.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)

set(triple ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
if("$ENV{QLANE_CROSS_COMPILER}" STREQUAL g++)
  set(CMAKE_CXX_COMPILER ${triple}-g++)
  set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
else()
  set(CMAKE_CXX_COMPILER clang++-22)
  set(CMAKE_CXX_COMPILER_TARGET ${triple})
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -fuse-ld=lld")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL riscv64)
  set(CMAKE_CXX_FLAGS_INIT -march=rv64gc)
endif()
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR})

include("${CMAKE_CURRENT_LIST_DIR}/hide_host.cmake")
