#include "target/abilities.h"

namespace lateen {

bool hasKernel(const Accelerator& accelerator, KernelKind kind) {
  return accelerator.family == NpuFamily::U85 || kind <= KernelKind::ReduceSum ||
         (kind >= KernelKind::Copy && kind <= KernelKind::ShiftLeft);
}

bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint) {
  if (zeroPoint == 0) return true;
  if (accelerator.family != NpuFamily::U85) return byteSize(type) < 4;
  if (type == DataType::UInt16) return zeroPoint == 32768;
  return byteSize(type) == 1 && zeroPoint >= minValue(type) && zeroPoint <= maxValue(type);
}

}  // namespace lateen
