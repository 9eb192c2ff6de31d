// oneDNN, through its primitives.
#pragma once

#include <dnnl.hpp>
#include <string>
#include <vector>

#include "harness/call.h"
#include "peers/peer.h"

namespace qlane::bench {

class OneDnn final : public Peer {
 public:
  using Tag = dnnl::memory::format_tag;

  struct Argument {
    int role;  // a DNNL_ARG_* value
    dnnl::memory::desc desc;
    Tensor tensor;
  };

  explicit OneDnn(Target cap) : cap_(cap) {}

  std::string name() const override { return "onednn"; }
  std::string description() const override;

  static dnnl::memory::desc describe(Type type, const dnnl::memory::dims& dims, Tag layout);
  // A tensor that oneDNN takes as a plain list, such as scales.
  static Argument list(int role, const Tensor& values);
  // Every primitive starts from these, so that it allocates nothing while it is timed.
  static dnnl::primitive_attr attributes();

  const dnnl::engine& engine() const { return engine_; }
  // Copies one layout into another.
  Call reorder(Argument from, Argument to) const;
  // `plain`, reordered into the layout that a primitive chose.
  Argument pack(const Argument& plain, const dnnl::memory::desc& chosen) const;
  Call call(const dnnl::primitive_desc_base& primitive, std::vector<Argument> arguments,
            const Tensor& output) const;

 private:
  Target cap_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
};

}  // namespace qlane::bench
