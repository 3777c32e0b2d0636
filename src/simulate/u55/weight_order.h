#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// Everything that decides the order of a kernel's weights in its streams.
struct WeightLayout {
  WeightLayout(const Accelerator& accelerator, const KernelStep& kernel);

  // A filter's weights, padded with zeros to suit vector instructions.
  [[nodiscard]] size_t filterSize() const;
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

// A convolution's weights by output channel, tap and input channel, with filters of zeros up to a multiple of four.
// A depthwise kernel's by tap and channel. Throws InputError unless each core's stream holds exactly its weights,
// with zeros in the padding.
std::vector<int16_t> unpackWeights(const WeightLayout& layout, const std::array<Bytes, 2>& streams);

}  // namespace lateen::u55::sim
