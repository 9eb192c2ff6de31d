// cadence::linalg_svd, for float and double. It needs Eigen, and allocates.
#pragma once

#include "qlane/core/checks.h"
#include "qlane/ops/svd.h"

namespace qlane::cadence {

inline Result<SvdShapes> linalg_svd_output_shapes(const Shape& a, bool full_matrices) noexcept {
  const Result<SvdShapes> shapes = Svd<float>::create({full_matrices})->output_shape(a);
  return shapes ? shapes : shapes.status().renamed("A");
}

template <class T>
Status linalg_svd(const View<const T>& a, bool full_matrices, const View<T>& u, const View<T>& s,
                  const View<T>& vh) noexcept {
  return detail::respelled(svd(a, u, s, vh, {full_matrices}),
                           {{"input", "A"}, {"u", "U"}, {"s", "S"}, {"vh", "Vh"}});
}

}  // namespace qlane::cadence
