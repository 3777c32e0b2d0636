#pragma once

#include <cstdint>
#include <string>

#include "kernels/kernel.h"
#include "target/accelerator.h"

// What a lowering may ask about an NPU.
namespace lateen {

bool hasKernel(const Accelerator& accelerator, KernelKind kind);

// Whether a window may have an Upscale other than None.
bool upscalesInputs(const Accelerator& accelerator);

// Whether a kernel can subtract the zero point from an input of that type.
bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint);

// Empty, or a value of a checked kernel that this NPU has no room for.
std::string whatExceedsRegisters(const Accelerator& accelerator, const Kernel& kernel);

}  // namespace lateen
