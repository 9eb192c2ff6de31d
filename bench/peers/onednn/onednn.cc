#include "peers/onednn/onednn.h"

#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace qlane::bench {
namespace {

dnnl::cpu_isa isa_of(Target cap) {
  switch (cap) {
    case Target::kAvx512Vnni:
      return dnnl::cpu_isa::avx512_core_vnni;
    case Target::kAvx512:
      return dnnl::cpu_isa::avx512_core;
    case Target::kAvxVnni:
      return dnnl::cpu_isa::avx2_vnni;
    case Target::kAvx2:
      return dnnl::cpu_isa::avx2;
    case Target::kSse2:
      return dnnl::cpu_isa::sse41;  // the lowest that it has
    default:
      return dnnl::cpu_isa::isa_default;
  }
}

dnnl::memory::data_type data_type_of(Type type) {
  using enum dnnl::memory::data_type;
  constexpr std::array kInOrderOfType = {s8, u8, undef, undef, s32, f32};
  return kInOrderOfType[static_cast<size_t>(type)];
}

}  // namespace

std::unique_ptr<Peer> start_onednn(Target cap, int threads) {
  // Looked up at run time, because oneDNN brings its OpenMP even where this compiler has none.
  auto* set_threads = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (set_threads == nullptr) throw std::runtime_error("oneDNN was not built with OpenMP");
  set_threads(threads);
  const bool capped = isa_of(cap) != dnnl::cpu_isa::isa_default &&
                      dnnl::set_max_cpu_isa(isa_of(cap)) == dnnl::status::success;
  return std::make_unique<OneDnn>(capped ? cap : Target::kBest);
}

std::string OneDnn::description() const {
  const dnnl::version_t& version = *dnnl::version();
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch) +
         (cap_ == Target::kBest ? "" : ", capped for " + std::string(target_name(cap_)));
}

dnnl::memory::desc OneDnn::describe(Type type, const dnnl::memory::dims& dims, Tag layout) {
  return {dims, data_type_of(type), layout};
}

OneDnn::Argument OneDnn::list(int role, const Tensor& values) {
  const auto size = static_cast<dnnl::memory::dim>(values.size());
  return {.role = role, .desc = describe(values.type(), {size}, Tag::a), .tensor = values};
}

dnnl::primitive_attr OneDnn::attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Call OneDnn::reorder(Argument from, Argument to) const {
  from.role = DNNL_ARG_SRC;
  to.role = DNNL_ARG_DST;
  return call(dnnl::reorder::primitive_desc(engine_, from.desc, engine_, to.desc, attributes()),
              {from, to}, to.tensor);
}

OneDnn::Argument OneDnn::pack(const Argument& plain, const dnnl::memory::desc& chosen) const {
  Argument packed = {
      .role = plain.role, .desc = chosen, .tensor = Tensor::scratch(chosen.get_size())};
  reorder(plain, packed).run();
  return packed;
}

Call OneDnn::call(const dnnl::primitive_desc_base& primitive, std::vector<Argument> arguments,
                  const Tensor& output) const {
  const dnnl::memory::desc scratch = primitive.scratchpad_desc();
  arguments.push_back({.role = DNNL_ARG_SCRATCHPAD,
                       .desc = scratch,
                       .tensor = Tensor::scratch(scratch.get_size())});
  // The C++ execute() would walk a hash map on every call; the C one takes this array.
  std::vector<dnnl::memory> memories;
  std::vector<dnnl_exec_arg_t> handles;
  for (const Argument& argument : arguments) {
    memories.emplace_back(argument.desc, engine_, argument.tensor.data());
    handles.push_back({.arg = argument.role, .memory = memories.back().get()});
  }
  return {.label = primitive.impl_info_str(),
          .output = output,
          .run = [arguments, memories, handles, stream = stream_,
                  compiled = dnnl::primitive(primitive.get())] {
            dnnl::error::wrap_c_api(
                dnnl_primitive_execute(compiled.get(), stream.get(),
                                       static_cast<int>(handles.size()), handles.data()),
                "oneDNN could not run the primitive");
          }};
}

}  // namespace qlane::bench
