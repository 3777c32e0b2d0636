#include "simulate/u55/step.h"

#include <algorithm>

#include "base/integers.h"

namespace lateen::u55::sim {

Hwc KernelStep::inputBlock(const Geometry& geometry) const {
  const auto positions = [&](int32_t outputs, int32_t step, int32_t window, int32_t multiple) {
    const int32_t upscaled = ((outputs - 1) * step) + std::min(window, 8) + (upscale == UpscaleMode::Nearest ? 1 : 0);
    return roundUp(divideUp(upscaled, upscale == UpscaleMode::None ? 1 : 2), multiple);
  };
  const int32_t slice = roundUp(std::min(input.shape.c, sliceDepth()), input.elementBytes == 2 ? 4 : 8);
  return {positions(block.h, stride.y, extent.y, geometry.microBlock.h),
          positions(block.w, stride.x, extent.x, geometry.microBlock.w), readsAllChannels() ? slice : block.c};
}

std::pair<int64_t, int64_t> KernelStep::clipLimits() const {
  switch (clipRange) {
    case ClipRange::UInt8: return {0, UINT8_MAX};
    case ClipRange::Int8: return {INT8_MIN, INT8_MAX};
    case ClipRange::Int16: return {INT16_MIN, INT16_MAX};
    case ClipRange::OutputType: break;
  }
  const int64_t values = int64_t{1} << (8 * output.elementBytes);
  const int64_t least = output.isSigned || output.elementBytes == 4 ? -values / 2 : 0;
  return {least, least + values - 1};
}

ByteRange KernelStep::table(const Geometry& geometry) const {
  const int64_t size = output.elementBytes == 2 ? 2048 : 256 * output.elementBytes;
  return {kShram, (int64_t{geometry.banks - kTableBanks} * kBankBytes) + (int64_t{tableSlot} * kTableSlotBytes), size};
}

}  // namespace lateen::u55::sim
