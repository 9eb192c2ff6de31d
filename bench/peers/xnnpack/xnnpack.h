// XNNPACK, through its operators. Create is timed apart, and reshape and setup not at all.
#pragma once

#include <xnnpack.h>

#include <memory>
#include <string>
#include <vector>

#include "harness/call.h"
#include "peers/peer.h"

namespace qlane::bench {

class Xnnpack final : public Peer {
 public:
  using Operator = std::shared_ptr<xnn_operator>;

  explicit Xnnpack(int threads);

  std::string name() const override { return "xnnpack"; }
  std::string description() const override { return "operator API"; }

  static void require(xnn_status status);

  // Calls an xnn_create_* function, which takes `arguments` and then the place for its result.
  template <class Create, class... Arguments>
  static Operator create(Create function, Arguments... arguments) {
    xnn_operator_t created = nullptr;
    require(function(arguments..., &created));
    return {created, xnn_delete_operator};
  }

  // Null for one thread.
  pthreadpool_t pool() const { return pool_.get(); }
  // `op` has been set up to write `output`, using the tensors of `used`.
  Call call(const Operator& op, const std::vector<Tensor>& used, const Tensor& output) const;

 private:
  std::shared_ptr<pthreadpool> pool_;
};

}  // namespace qlane::bench
