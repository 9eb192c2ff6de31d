// Another library, timed on the same problems.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "harness/options.h"
#include "harness/tensor.h"
#include "harness/trials.h"

namespace qlane::bench {

class Peer {
 public:
  virtual ~Peer() = default;

  virtual std::string name() const = 0;
  // Its version and limits, for the context of the run.
  virtual std::string description() const = 0;
  virtual bool takes(Weights weights) const { return weights == Weights::kConstant; }

  template <class P>
  bool has_attempt() const {
    return attempts<P>().contains(typeid(*this));
  }
  // Offers `trials` every configuration that may compute the problem.
  template <class P>
  void attempt(const P& problem, Trials& trials) const {
    attempts<P>().at(typeid(*this))(*this, problem, trials);
  }

 private:
  friend struct Attempt;

  // By the class of the peer.
  template <class P>
  static auto& attempts() {
    static std::map<std::type_index, std::function<void(const Peer&, const P&, Trials&)>> by_peer;
    return by_peer;
  }
};

// A constant of this type, beside a peer's attempt at one type of problem, makes it known.
struct Attempt {
  template <class Library, class P>
  explicit Attempt(void (*attempt)(const Library&, const P&, Trials&)) {
    Peer::attempts<P>()[typeid(Library)] = [attempt](const Peer& peer, const P& problem,
                                                     Trials& trials) {
      attempt(static_cast<const Library&>(peer), problem, trials);
    };
  }
};

using Peers = std::vector<std::unique_ptr<Peer>>;

// Starts the peers that were built in, and describes them in the context of the run.
Peers start_peers(const Options& options);

// Each is defined only if its library was found.
std::unique_ptr<Peer> start_onednn(Target cap, int threads);
std::unique_ptr<Peer> start_xnnpack(int threads);
std::unique_ptr<Peer> start_onnxruntime(int threads);

// The integer types that a peer may use for a tensor of `type`: either sign serves for 8 bits.
inline std::vector<Type> equivalent_types(Type type) {
  if (is_8_bit(type)) return {Type::kU8, Type::kS8};
  return {type};
}

}  // namespace qlane::bench
