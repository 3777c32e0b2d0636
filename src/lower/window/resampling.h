#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"
#include "lower/rule.h"
#include "lower/window/sampling.h"

// What the two resizes share.
namespace lateen {

inline constexpr Rule kResizeExtent{"resize-extent", "Heights and widths are at most 32768.", "Resize in parts."};

// Requires an image and its resized image, and kResizeExtent.
void requireResize(const Builder& builder, const Operator& op);

// Index i along `axis` of the result is index picks[i] of `from`. The picks never decrease.
Value pickedAlong(Builder& builder, const Value& from, int axis, const std::vector<int32_t>& picks);

// The image of the pixels nearest to those positions.
Value resizedNearest(Builder& builder, const Value& input, const Sampling& rows, const Sampling& columns);

// An image with each pixel repeated over a square, whose side is a power of two.
Value enlarged(Builder& builder, Value image, int32_t side);

}  // namespace lateen
