# Trained models on the public API, and the same on ONNX Runtime. `qlane-models` builds them all.
add_library(qlane_model_program OBJECT program.cc tensor_file.cc)
target_link_libraries(qlane_model_program PUBLIC qlane::qlane qlane_warnings PRIVATE qlane_json)
qlane_join_sources(qlane_model_program 0)
add_custom_target(qlane-models)

function(qlane_add_model name)
  add_executable(qlane-${name} ${name}.cc)
  target_link_libraries(qlane-${name} PRIVATE qlane_model_program ${ARGN})
  add_dependencies(qlane-models qlane-${name})
endfunction()

foreach(name IN ITEMS minilm mobilenetv2 resnet18 silero)
  qlane_add_model(${name} qlane::precompiled OpenMP::OpenMP_CXX)
endforeach()
if(TARGET qlane_onnxruntime)
  qlane_add_model(onnxruntime qlane_onnxruntime)
endif()
