// A reference to a callable, so that the code which calls it is compiled once.
#pragma once

namespace qlane::detail {

// The callable must outlive it.
template <class... Arguments>
class Callback {
 public:
  template <class F>
  Callback(const F& f) noexcept  // NOLINT(google-explicit-constructor)
      : callable_(&f), call_([](const void* callable, Arguments... arguments) {
          (*static_cast<const F*>(callable))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace qlane::detail
