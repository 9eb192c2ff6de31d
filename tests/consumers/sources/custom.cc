// The variant of variants.toml.
#include <qlane/custom/widening.h>

#include "linear.h"

int main() { return linear_works<qlane::custom::widening, int16_t>() ? 0 : 1; }
