// A user's Highway code. The contrib header comes out empty if qlane leaves Highway's per-target
// include guards in the wrong state.
#pragma once

#include <hwy/contrib/algo/find-inl.h>
#include <hwy/highway.h>

static_assert(HWY_TARGET == HWY_STATIC_TARGET);

static bool static_highway_works() {
  namespace hn = hwy::HWY_NAMESPACE;
  const int values[] = {4, 5, 6};
  return hn::Find(hn::ScalableTag<int>(), 6, values, 3) == 2;
}
