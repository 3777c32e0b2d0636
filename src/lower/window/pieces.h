#pragma once

#include <cstdint>
#include <vector>

#include "lower/window/layer.h"

namespace lateen {

inline constexpr int32_t kMaxStride = 3;
inline constexpr int32_t kMaxDilation = 2;

// `count` indices from `begin`, in steps of `step`.
struct Progression {
  int32_t begin = 0;
  int32_t count = 0;
  int32_t step = 1;

  [[nodiscard]] Value of(const Value& value, int axis) const { return value.sliced(axis, begin, count, step); }
};

// Some outputs along one axis, and the inputs that they read with a stride and a dilation that the hardware has.
struct SlidePiece {
  Progression outputs;
  Progression inputs;  // none if the windows see only padding
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t before = 0;
  int32_t after = 0;
};

// A dilation of 3 gives three pieces, each over every third position. A stride of 5 gives one for each output.
std::vector<SlidePiece> splitSlide(const Slide& slide);

}  // namespace lateen
