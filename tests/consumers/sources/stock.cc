#include <qlane/variants/linear_asym8sxsym8s_asym8s.h>

#include "linear.h"

int main() { return linear_works<qlane::linear_asym8sxsym8s_asym8s>() ? 0 : 1; }
