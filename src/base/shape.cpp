#include "base/shape.h"

namespace lateen {

int64_t elementCount(std::span<const int32_t> shape) {
  int64_t count = 1;
  for (const int32_t extent : shape) count *= extent;
  return count;
}

std::vector<int64_t> denseStrides(const Shape& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Shape withRank(const Shape& shape, int rank) {
  Shape padded = shape;
  if (std::ssize(shape) < rank) padded.insert(padded.begin(), rank - shape.size(), 1);
  return padded;
}

std::string toString(const Shape& shape) {
  std::string text;
  for (const int32_t extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return shape.empty() ? "scalar" : text;
}

}  // namespace lateen
