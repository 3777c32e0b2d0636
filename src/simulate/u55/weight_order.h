#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// Everything that decides the order of a kernel's weights in its streams.
struct WeightLayout {
  WeightLayout(const Accelerator& accelerator, const KernelStep& kernel);

  auto operator<=>(const WeightLayout&) const = default;

  int32_t outputs;
  int32_t inputs;  // 1 for a depthwise kernel
  Yx taps;
  Yx subKernel;  // the most taps in one
  int32_t cores;
  int32_t blockDepth;
  int32_t microDepth;
  int32_t sliceDepth;
  int32_t tapMultiple = 1;
  bool isDepthwise;
  bool partKernelFirst;
};

// In the order that Convolver takes. Throws InputError unless each core's stream holds exactly its weights, with zeros
// in the padding.
std::vector<int16_t> unpackWeights(const WeightLayout& layout, const std::vector<Bytes>& streams);

}  // namespace lateen::u55::sim
