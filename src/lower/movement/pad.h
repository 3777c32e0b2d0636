#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"

namespace lateen::movement {

// `margins` holds, for each axis, the padding before and after it.
Shape paddedShape(const Shape& shape, const std::vector<int32_t>& margins);

// Copies `input` into `output`, and sets the margins to `element`.
void padWith(Builder& builder, const Value& input, const std::vector<int32_t>& margins, int64_t element,
             const Value& output);

}  // namespace lateen::movement
