#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"

namespace lateen {

// Where the outputs lie along one axis of the input, in steps of 1 / `unit`. Beyond the ends, the edge repeats.
struct Sampling {
  std::vector<int32_t> positions;  // never decreasing
  int32_t unit = 1;
};

Sampling inLowestTerms(Sampling sampling);

// Ties go up.
std::vector<int32_t> nearestInputs(const Sampling& sampling, int32_t inputs);

// Adds a Resize kernel for each image, with the prototype's scale, rounding and clamp. False, having added nothing, if
// the NPU has none, or none for these positions and this scale.
bool addResizeKernels(Builder& builder, Kernel prototype, bool bilinear, const Value& input, const Sampling& rows,
                      const Sampling& columns, const Value& output);

}  // namespace lateen
