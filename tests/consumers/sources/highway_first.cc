// A user's statically dispatched Highway code, then qlane. With highway_last.cc it also shows that
// two files that use one kernel link without any library.
#define HWY_HEADER_ONLY
#include <hwy/highway.h>

static int sum_before_qlane() {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<int, 1> d;
  return hn::GetLane(hn::Add(hn::Set(d, 2), hn::Set(d, 3)));
}

#include "dispatched.h"
#include "static_highway.h"

bool highway_last_works();

int main() {
  const bool works =
      sum_before_qlane() == 5 && quantizes_on_every_target() && static_highway_works();
  return works && highway_last_works() ? 0 : 1;
}
