#pragma once

#include <cstdint>
#include <vector>

#include "lower/window/layer.h"

// Rough prices, only to choose between ways of lowering one operator, before blocks and memories are known. The unit
// is a cycle; a read-only byte counts as several, since users weigh flash as well as time.
namespace lateen {

inline constexpr int64_t kEffortPerByte = 8;
inline constexpr int64_t kEffortPerKernel = 60 + (48 * kEffortPerByte);  // its start and its commands
inline constexpr int64_t kUnaffordable = INT64_MAX;

int64_t layerEffort(const Accelerator& accelerator, const Layer& layer);
// An empty plan is unaffordable.
int64_t planEffort(const Accelerator& accelerator, const std::vector<Layer>& plan);
// Of one elementwise kernel over `pixels` runs of `depth` adjacent elements.
int64_t elementwiseEffort(const Accelerator& accelerator, int64_t pixels, int32_t depth);

}  // namespace lateen
