#include "lower/value.h"

#include <algorithm>

#include "base/error.h"

namespace lateen {

Value denseValue(BufferId buffer, DataType type, const Shape& shape, int32_t zeroPoint) {
  std::vector<int64_t> strides = denseStrides(shape);
  for (int64_t& stride : strides) stride *= byteSize(type);
  return {.buffer = buffer, .type = type, .shape = shape, .strides = std::move(strides), .zeroPoint = zeroPoint};
}

bool Value::isDense() const {
  int64_t expected = byteSize(type);
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

bool Value::repeats() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

bool Value::isReadable() const {
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] <= 0) return false;
  }
  return shape.empty() || shape.back() == 1 || strides.back() == byteSize(type);
}

Value Value::sliced(int axis, int32_t begin, int32_t count, int32_t step) const {
  ensure(axis >= 0 && axis < rank() && count > 0, "a slice has an axis and elements");
  const int64_t last = begin + (int64_t{count - 1} * step);
  ensure(begin >= 0 && begin < shape[axis] && last >= 0 && last < shape[axis], "a slice lies within its value");
  Value slice = *this;
  slice.offset += begin * strides[axis];
  slice.shape[axis] = count;
  if (count > 1) slice.strides[axis] *= step;
  return slice;
}

Value Value::at(int axis, int32_t index) const {
  Value slice = sliced(axis, index, 1);
  slice.shape.erase(slice.shape.begin() + axis);
  slice.strides.erase(slice.strides.begin() + axis);
  return slice;
}

Value Value::transposed(const std::vector<int>& order) const {
  ensure(std::ssize(order) == rank(), "a transposition names every axis");
  Value result = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    result.shape[axis] = shape.at(order[axis]);
    result.strides[axis] = strides.at(order[axis]);
  }
  return result;
}

std::optional<Value> Value::reshaped(const Shape& newShape) const {
  ensure(elementCount(newShape) == elements(), "a reshape keeps the number of elements");
  Value result = *this;
  result.shape = newShape;
  result.strides.assign(newShape.size(), 0);
  // From the inside out, each new axis takes its extent from a run of evenly spaced elements.
  int next = rank() - 1;
  int64_t run = 1;
  int64_t stride = byteSize(type);
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    for (; run % newShape[axis] != 0; --next) {
      if (shape[next] == 1) continue;
      if (run == 1) stride = strides[next];
      if (strides[next] != stride * run) return std::nullopt;
      run *= shape[next];
    }
    result.strides[axis] = stride;
    stride *= newShape[axis];
    run /= newShape[axis];
  }
  return result;
}

Value Value::broadcastTo(const Shape& newShape) const {
  Value result = *this;
  while (result.shape.size() > newShape.size()) {
    ensure(result.shape.front() == 1, "a broadcast drops no axis");
    result = result.at(0, 0);
  }
  result.strides.insert(result.strides.begin(), newShape.size() - result.shape.size(), 0);
  result.shape = withRank(result.shape, static_cast<int>(newShape.size()));
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (result.shape[axis] == newShape[axis]) continue;
    ensure(result.shape[axis] == 1, "only extents of 1 are broadcast");
    result.strides[axis] = 0;
  }
  result.shape = newShape;
  return result;
}

Value Value::withZeroPoint(int32_t value) const {
  Value result = *this;
  result.zeroPoint = value;
  return result;
}

Value Value::as(DataType newType) const {
  ensure(byteSize(newType) <= byteSize(type), "a value is read as a type that is no wider");
  Value result = *this;
  result.type = newType;
  return result;
}

Value Value::inPiecesOf(DataType piece) const {
  Value result = as(piece);
  result.shape.push_back(byteSize(type) / byteSize(piece));
  result.strides.push_back(byteSize(piece));
  return result;
}

bool Value::isFeatureMap() const {
  const bool threeAxes =
      rank() <= 3 || std::all_of(shape.begin(), shape.end() - 3, [](int32_t extent) { return extent == 1; });
  return threeAxes && (shape.empty() || shape.back() == 1 || strides.back() == byteSize(type));
}

View Value::view() const {
  ensure(isFeatureMap(), "the value is a feature map");
  const auto extent = [&](int fromEnd) { return rank() >= fromEnd ? shape[rank() - fromEnd] : 1; };
  const bool isByte = type == DataType::Bool || type == DataType::Int4;
  View result{.buffer = buffer,
              .type = isByte ? DataType::Int8 : type,
              .offset = offset,
              .shape = {extent(3), extent(2), extent(1)},
              .zeroPoint = zeroPoint};
  // A slice of one row or column keeps the stride of the map that it came from.
  const auto stride = [&](int fromEnd, int64_t packed) {
    const int64_t own = rank() >= fromEnd ? strides[rank() - fromEnd] : 0;
    return extent(fromEnd) > 1 ? own : std::max(own, packed);
  };
  result.strideX = stride(2, int64_t{result.shape.c} * byteSize(type));
  result.strideY = stride(3, std::abs(result.strideX) * result.shape.w);
  return result;
}

}  // namespace lateen
