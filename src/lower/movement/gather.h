#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"

namespace lateen::movement {

// The input at these indices along `axis`, which must be in range.
Value gathered(Builder& builder, const Value& input, int axis, const std::vector<int32_t>& indices);

}  // namespace lateen::movement
