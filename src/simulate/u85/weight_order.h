#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "simulate/u85/step.h"

namespace lateen::u85::sim {

// Everything that decides the order of an operation's weights in its streams.
struct WeightLayout {
  WeightLayout(const Accelerator& accelerator, const Operation& operation);

  auto operator<=>(const WeightLayout&) const = default;

  int32_t outputs;
  int32_t inputs;  // 1 for a depthwise kernel
  Yx taps;
  Yx subKernel;     // the most taps in one
  Yx phases{1, 1};  // taps that lie this far apart come together
  int32_t decoders;
  int32_t blockDepth;
  int32_t microDepth;
  int32_t sliceDepth;
  int32_t inputsAtOnce;  // for which a sub-kernel's taps come together
  int32_t tapMultiple = 1;
  int32_t spareTaps = 0;  // after each multiple
  bool isDepthwise;
  bool isFast;
  bool isSparse;
};

// In the order that Convolver takes. Throws InputError unless the streams hold exactly these weights, with zeros in the
// padding, and as sparse as the layout says.
std::vector<int16_t> unpackWeights(const WeightLayout& layout, const std::vector<Bytes>& streams);

}  // namespace lateen::u85::sim
