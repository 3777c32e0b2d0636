#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// Turns scaled results into the values that are stored: the zero point, the clamp and the activation function.
void finishResults(const KernelStep& kernel, ByteSpan table, std::span<int64_t> results);

}  // namespace lateen::u55::sim
