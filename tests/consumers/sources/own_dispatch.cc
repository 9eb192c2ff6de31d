// A user's file with its own Highway dispatch. QLANE_FIRST chooses the order of the includes.
#ifdef QLANE_FIRST
#include <qlane/variants/linear_asym8sxsym8s_asym8s.h>
#endif

#define HWY_HEADER_ONLY
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "own_dispatch.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <qlane/variants/linear_asym8sxsym8s_asym8s.h>

#include "linear.h"

HWY_BEFORE_NAMESPACE();
namespace user::HWY_NAMESPACE {

int Sum() {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<int> d;
  return hn::GetLane(hn::Add(hn::Set(d, 2), hn::Set(d, 3)));
}

}  // namespace user::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
// In place of the two functions that dispatch needs from libhwy, which qlane does not provide.
int64_t hwy::SupportedTargets() { return HWY_STATIC_TARGET; }

hwy::ChosenTarget& hwy::GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

namespace user {

HWY_EXPORT(Sum);

static int sum() { return HWY_DYNAMIC_DISPATCH(Sum)(); }

}  // namespace user

int main() { return user::sum() == 5 && linear_works<qlane::linear_asym8sxsym8s_asym8s>() ? 0 : 1; }
#endif
