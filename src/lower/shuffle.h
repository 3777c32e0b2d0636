#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"

// A kernel moves single elements slowly, as each takes a burst of its own. A convolution whose weights are 0 and 1
// reads and writes whole runs, and reorders them in between.
namespace lateen {

// Adds the kernels that do what the Copy `prototype` would, if that is cheaper than `costToBeat`.
bool copyByConvolution(Builder& builder, const Kernel& prototype, const Value& from, const Value& to,
                       double costToBeat);

// Likewise for taking index picks[i] of the last axis of `from` to index i of the last axis of `to`.
bool pickByConvolution(Builder& builder, const Value& from, const std::vector<int32_t>& picks, const Value& to,
                       double costToBeat);

}  // namespace lateen
