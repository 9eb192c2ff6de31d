# Adds to qlane-bench each peer that can be found.
option(QLANE_FETCH_PEERS "Install oneDNN and ONNX Runtime for qlane-bench with micromamba" OFF)
set(QLANE_XNNPACK_BUILD_DIR "" CACHE PATH "The CMake build folder of a static XNNPACK")

function(qlane_add_peer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INCLUDES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS peers/${name}/*.cc)
  target_sources(qlane-bench PRIVATE ${sources})
  target_include_directories(qlane-bench SYSTEM PRIVATE ${arg_INCLUDES})
  target_link_libraries(qlane-bench PRIVATE ${arg_LIBRARIES})
  string(TOUPPER QLANE_BENCH_${name} macro)
  set_property(SOURCE peers/peer.cc APPEND PROPERTY COMPILE_DEFINITIONS ${macro})
  message(STATUS "qlane-bench times ${name}")
endfunction()

if(QLANE_FETCH_PEERS)
  set(prefix "${QLANE_DEPS_DIR}/peers")
  if(NOT EXISTS "${prefix}")
    qlane_try_micromamba("${prefix}" "onednn=3.*=omp*" "onnxruntime-cpp=*=*cpu")
  endif()
  if(NOT EXISTS "${prefix}")
    message(FATAL_ERROR "QLANE_FETCH_PEERS needs a working micromamba on PATH")
  endif()
  list(APPEND CMAKE_PREFIX_PATH "${prefix}")
endif()

# conda-forge's libraries need the newer C++ runtime beside them. The run path finds it, but the
# linker sees only the compiler's.
add_library(qlane_conda_runtime INTERFACE)
target_link_options(qlane_conda_runtime INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)

find_package(dnnl 3 CONFIG QUIET)
# --threads reaches oneDNN through OpenMP.
if(dnnl_FOUND AND DNNL_CPU_THREADING_RUNTIME STREQUAL OMP)
  qlane_add_peer(onednn LIBRARIES DNNL::dnnl qlane_conda_runtime ${CMAKE_DL_LIBS})
endif()

find_package(onnxruntime 1.18 CONFIG QUIET)
if(onnxruntime_FOUND)
  # conda-forge's package keeps the headers further down than its own target says.
  get_target_property(folder onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  add_library(qlane_onnxruntime INTERFACE)
  target_include_directories(qlane_onnxruntime SYSTEM INTERFACE "${folder}/core/session")
  target_link_libraries(qlane_onnxruntime INTERFACE onnxruntime::onnxruntime qlane_conda_runtime)
  qlane_add_peer(onnxruntime LIBRARIES qlane_onnxruntime)
endif()

if(QLANE_XNNPACK_BUILD_DIR)
  set(build "${QLANE_XNNPACK_BUILD_DIR}")
  if(NOT EXISTS "${build}/libXNNPACK.a")
    message(FATAL_ERROR "QLANE_XNNPACK_BUILD_DIR: there is no libXNNPACK.a in ${build}")
  endif()
  load_cache("${build}" READ_WITH_PREFIX built_ XNNPACK_SOURCE_DIR pthreadpool_SOURCE_DIR)
  # Only some builds, such as those for Arm, have KleidiAI.
  file(GLOB kleidiai "${build}/kleidiai/libkleidiai.a")
  find_package(Threads REQUIRED)
  qlane_add_peer(xnnpack
    INCLUDES "${built_XNNPACK_SOURCE_DIR}/include" "${built_pthreadpool_SOURCE_DIR}/include"
    LIBRARIES "${build}/libXNNPACK.a" "${build}/libxnnpack-microkernels-prod.a" ${kleidiai}
              "${build}/pthreadpool/libpthreadpool.a" "${build}/cpuinfo/libcpuinfo.a"
              Threads::Threads)
endif()
