// Defines decompose() with Eigen 3.4 or later.
#pragma once

#include <Eigen/SVD>
#include <limits>
#include <new>

#include "qlane/ops/svd/decompose.h"

namespace qlane::detail {

// Floats are decomposed as doubles too: that is more accurate, and Eigen is compiled only once.
using SvdSolver = Eigen::BDCSVD<Eigen::MatrixXd>;

inline constexpr double kSvdTolerance = 2e-14;

inline bool is_orthonormal(const Eigen::MatrixXd& vectors) {
  const Eigen::VectorXd probe = Eigen::VectorXd::LinSpaced(vectors.cols(), 1, 2);
  const Eigen::VectorXd mixed = vectors * probe;
  Eigen::VectorXd error = vectors.transpose() * mixed;
  error -= probe;
  return error.norm() <= kSvdTolerance * probe.norm();
}

// Divide and conquer can fail silently on clustered singular values. One probe vector shows that
// at little cost. No element of `a` exceeds 1.
inline bool reproduces(const SvdSolver& svd, const Eigen::MatrixXd& a) {
  if (svd.info() != Eigen::Success) return false;
  const Eigen::VectorXd& s = svd.singularValues();
  const Eigen::VectorXd probe = Eigen::VectorXd::LinSpaced(a.cols(), 1, 2);
  Eigen::VectorXd turned = svd.matrixV().leftCols(s.size()).transpose() * probe;
  turned.array() *= s.array();
  Eigen::VectorXd error = svd.matrixU().leftCols(s.size()) * turned;
  error.noalias() -= a * probe;
  return error.norm() <= kSvdTolerance * s[0] * probe.norm() && is_orthonormal(svd.matrixU()) &&
         is_orthonormal(svd.matrixV());
}

inline bool solve(SvdSolver& svd, const Eigen::MatrixXd& a, bool full_matrices) {
  const unsigned options = full_matrices ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                         : Eigen::ComputeThinU | Eigen::ComputeThinV;
  // Eigen 5 prefers the options as a template argument, which would compile the solver twice.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (reproduces(svd.compute(a, options), a)) return true;
  svd = SvdSolver();
  svd.setSwitchSize(std::numeric_limits<int>::max());  // Jacobi rotations at every size
  return svd.compute(a, options).info() == Eigen::Success;
#pragma GCC diagnostic pop
}

template <class T>
Code decompose_or_throw(const SvdArgs<T>& args) {
  // Eigen is column-major, so it decomposes the transpose, and U and V change places.
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::MatrixXd a = Eigen::Map<const Matrix>(args.a, static_cast<Eigen::Index>(args.columns),
                                               static_cast<Eigen::Index>(args.rows))
                          .template cast<double>();
  const double scale = a.cwiseAbs().maxCoeff();
  if (scale != 0) a /= scale;
  SvdSolver svd;
  if (!solve(svd, a, args.full_matrices)) return Code::kInvalidValue;

  const Eigen::VectorXd& s = svd.singularValues();
  if (s[0] * scale > std::numeric_limits<T>::max()) return Code::kTooLarge;
  for (Eigen::Index i = 0; i < s.size(); ++i) args.s[i] = static_cast<T>(s[i] * scale);
  const Eigen::MatrixXd& u = svd.matrixV();
  const Eigen::MatrixXd& v = svd.matrixU();
  Eigen::Map<Matrix>(args.u, u.cols(), u.rows()) = u.transpose().cast<T>();
  Eigen::Map<Matrix>(args.vh, v.rows(), v.cols()) = v.cast<T>();
  return Code::kOk;
}

template <class T>
Code decompose(const SvdArgs<T>& args) noexcept {
#ifdef __cpp_exceptions
  try {
    return decompose_or_throw(args);
  } catch (const std::bad_alloc&) {
    return Code::kOutOfMemory;
  }
#else
  return decompose_or_throw(args);
#endif
}

}  // namespace qlane::detail
