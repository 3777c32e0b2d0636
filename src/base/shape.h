#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lateen {

// Outermost dimension first. A scalar has none.
using Shape = std::vector<int32_t>;

int64_t elementCount(std::span<const int32_t> shape);
std::vector<int64_t> denseStrides(const Shape& shape);  // in elements
Shape withRank(const Shape& shape, int rank);           // adds leading ones
std::string toString(const Shape& shape);               // "1x8x8x3", or "scalar"

struct Yx {
  int32_t y = 0;
  int32_t x = 0;

  auto operator<=>(const Yx&) const = default;
};

// The extent of a feature map or of a block of one.
struct Hwc {
  int32_t h = 1;
  int32_t w = 1;
  int32_t c = 1;

  [[nodiscard]] int64_t elements() const { return int64_t{h} * w * c; }
  auto operator<=>(const Hwc&) const = default;
};

}  // namespace lateen
