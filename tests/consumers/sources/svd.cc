#include <qlane/ops/svd.h>

int main() {
  const double matrix = -4;
  double u = 0;
  double s = 0;
  double vh = 0;
  const bool ran = static_cast<bool>(
      qlane::svd<double>({&matrix, {1, 1}}, {&u, {1, 1}}, {&s, {1}}, {&vh, {1, 1}}));
  return ran && s == 4 && u * vh == -1 ? 0 : 1;
}
