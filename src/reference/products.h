#pragma once

#include <cstdint>
#include <vector>

#include "reference/call.h"

// Sums of products, with no bias and no scaling. Elements are int16, already less their zero point, or float.
namespace lateen::reference {

// Where a kernel's taps fall. Both shapes are NHWC.
struct Window {
  Shape input;
  Shape output;
  Yx kernel{1, 1};
  Yx stride{1, 1};
  Yx dilation{1, 1};
  Yx padding;  // above and to the left

  // Calls `visit(tap, pixel)` for each tap of an output pixel that lies inside the input.
  template <typename Visit>
  void forEachTap(int64_t outputPixel, const Visit& visit) const {
    const int64_t row = outputPixel / output[2];
    const int64_t firstRow = row / output[1] * input[1];
    const int64_t top = (row % output[1] * stride.y) - padding.y;
    const int64_t left = (outputPixel % output[2] * stride.x) - padding.x;
    for (int64_t ky = 0, y = top; ky < kernel.y && y < input[1]; ++ky, y += dilation.y) {
      for (int64_t kx = 0, x = left; y >= 0 && kx < kernel.x && x < input[2]; ++kx, x += dilation.x) {
        if (x >= 0)
          visit(static_cast<size_t>((ky * kernel.x) + kx), static_cast<size_t>(((firstRow + y) * input[2]) + x));
      }
    }
  }
  [[nodiscard]] int64_t outputPixels() const { return int64_t{output[0]} * output[1] * output[2]; }
};

// An 8-bit or 16-bit input less its zero point.
std::vector<int16_t> centred16(const Call& call, size_t index);

Window makeWindow(const Shape& input, const Shape& output, Yx kernel, const WindowAttributes& attributes);

template <typename T>
using Sums = std::conditional_t<std::is_same_v<T, float>, Floats, Integers>;

// Each row of `left` with each row of `right`; rows have `depth` elements.
template <typename T>
Sums<T> multiplyRows(std::span<const T> left, std::span<const T> right, size_t depth);

// Weights are OHWI. Where I divides the input's depth, the convolution is grouped.
template <typename T>
Sums<T> convolve(const Window& window, const std::vector<T>& input, const std::vector<T>& weights);

// Weights are HWO.
template <typename T>
Sums<T> convolveDepthwise(const Window& window, const std::vector<T>& input, const std::vector<T>& weights);

// The window is that of the convolution which this undoes, from the result to `input`. Weights are OHWI.
template <typename T>
Sums<T> convolveTransposed(const Window& window, const std::vector<T>& input, const std::vector<T>& weights);

}  // namespace lateen::reference
