#include "target/abilities.h"

#include <algorithm>

#include "target/u85/ranges.h"

namespace lateen {

bool hasKernel(const Accelerator& accelerator, KernelKind kind) {
  return accelerator.family == NpuFamily::U85 || kind <= KernelKind::ReduceSum ||
         (kind >= KernelKind::Copy && kind <= KernelKind::ShiftLeft);
}

// Ethos-U85 has a register for upscaling too, but no stream that is known to work sets it.
bool hasAbility(const Accelerator& accelerator, Ability ability) {
  return (accelerator.family == NpuFamily::U85) != (ability == Ability::Upscaling);
}

bool canRun(const Accelerator& accelerator, const Kernel& kernel) {
  const auto allows = [&](Ability ability, bool isNeeded) { return !isNeeded || hasAbility(accelerator, ability); };
  const auto exceeds40Bits = [](const ChannelScale& channel) { return channel.bias >> 39 != channel.bias >> 63; };
  const bool readsWords = kernel.input.type == DataType::Int32;
  return hasKernel(accelerator, kernel.kind) && allows(Ability::Upscaling, kernel.window.upscale != Upscale::None) &&
         allows(Ability::BothSlopes, kernel.kind == KernelKind::LeakyRelu && kernel.operands.b != Scale{}) &&
         allows(Ability::Wrapping, kernel.wraps) &&
         allows(Ability::AnyRightShift,
                kernel.kind == KernelKind::ShiftRight && (!readsWords || kernel.rounding == Rounding::Truncate)) &&
         allows(Ability::WordPools, kernel.kind == KernelKind::MaxPool && readsWords) &&
         allows(Ability::LongSums,
                kernel.output.type == DataType::Int64 || std::ranges::any_of(kernel.channels, exceeds40Bits)) &&
         allows(Ability::WideInterpolation, kernel.activation == ActivationKind::WideInterpolation);
}

bool takesZeroPoint(const Accelerator& accelerator, DataType type, int32_t zeroPoint) {
  return accelerator.family == NpuFamily::U85 ? u85::takesInputZeroPoint(type, zeroPoint)
                                              : zeroPoint == 0 || byteSize(type) < 4;
}

std::string whatExceedsRegisters(const Accelerator& accelerator, const Kernel& kernel) {
  return accelerator.family == NpuFamily::U85 ? u85::whatExceedsRegisters(kernel) : "";
}

}  // namespace lateen
