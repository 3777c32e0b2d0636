#pragma once

#include <cstdint>
#include <string>

#include "kernels/kernel.h"
#include "target/accelerator.h"

// What a lowering may ask about an NPU.
namespace lateen {

// What some NPUs can do with kinds of kernel that all have.
enum class Ability : uint8_t {
  Wrapping,           // Kernel::wraps
  AnyRightShift,      // of narrow inputs too, and with Rounding::Truncate
  WordPools,          // MaxPool and MinPool of 32 bits
  LongSums,           // convolutions and MatMul write 64 bits
  WideInterpolation,  // that ActivationKind
  BothSlopes,         // a LeakyRelu scales what is not negative by `operands.b`
  Upscaling,          // a window with an Upscale other than None
};

bool hasKernel(const Accelerator& accelerator, KernelKind kind);
bool hasAbility(const Accelerator& accelerator, Ability ability);
// Whether it has the kernel's kind, and every ability that the kernel needs.
bool canRun(const Accelerator& accelerator, const Kernel& kernel);

// Whether a kernel can subtract the zero point from an input of that type.
bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint);

// Empty, or a value of a checked kernel that this NPU has no room for.
std::string whatExceedsRegisters(const Accelerator& accelerator, const Kernel& kernel);

}  // namespace lateen
