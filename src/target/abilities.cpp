#include "target/abilities.h"

#include "target/u85/ranges.h"

namespace lateen {

bool hasKernel(const Accelerator& accelerator, KernelKind kind) {
  return accelerator.family == NpuFamily::U85 || kind <= KernelKind::ReduceSum ||
         (kind >= KernelKind::Copy && kind <= KernelKind::ShiftLeft);
}

// Ethos-U85 has the register too, but no stream that is known to work sets it.
bool upscalesInputs(const Accelerator& accelerator) { return accelerator.family != NpuFamily::U85; }

bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint) {
  return accelerator.family == NpuFamily::U85 ? u85::takesInputZeroPoint(type, zeroPoint)
                                              : zeroPoint == 0 || byteSize(type) < 4;
}

std::string whatExceedsRegisters(const Accelerator& accelerator, const Kernel& kernel) {
  return accelerator.family == NpuFamily::U85 ? u85::whatExceedsRegisters(kernel) : "";
}

}  // namespace lateen
