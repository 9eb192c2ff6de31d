// A small use of qlane. Each file that includes it compiles the kernel for every target.
#pragma once

#include <cstdint>

#include "qlane/dispatch/find.h"
#include "qlane/variants/quantize_f32_asym8s.h"

static bool quantizes_on_every_target() {
  const float input = 7;
  for (const qlane::Target target : qlane::supported_targets()) {
    int8_t output = 0;
    const auto op = qlane::quantize_f32_asym8s::create({.output = {.scale = 2}, .target = target});
    if (!op || !op->run({&input, {1}}, {&output, {1}}) || output != 4) return false;
  }
  return true;
}
