#pragma once

#include <cstdint>

#include "kernels/kernel.h"
#include "target/accelerator.h"

// What a lowering may ask about an NPU.
namespace lateen {

bool hasKernel(const Accelerator& accelerator, KernelKind kind);

// Whether a kernel can subtract the zero point from an input of that type.
bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint);

}  // namespace lateen
