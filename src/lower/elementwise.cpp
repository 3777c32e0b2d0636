// Builder's operations on values of any rank.

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/integers.h"
#include "lower/builder.h"
#include "lower/loop_nest.h"
#include "lower/shuffle.h"
#include "lower/transposing.h"

namespace lateen {
namespace {

// Without the repetitions of a broadcast.
Value distinctElements(Value value) {
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value.strides[axis] == 0) value.shape[axis] = 1;
  }
  return value;
}

// The scalar register is not known to work for 32-bit operands.
std::optional<int32_t> asScalarOperand(const Builder& builder, const Value& value) {
  const Value distinct = distinctElements(value);
  if (distinct.elements() != 1 || byteSize(value.type) > 2) return std::nullopt;
  const auto elements = builder.constantElements(distinct);
  return elements ? std::optional(static_cast<int32_t>(elements->front())) : std::nullopt;
}

bool walkOppositeWays(const Value& a, const Value& b) {
  for (int axis = 0; axis < a.rank(); ++axis) {
    const auto [low, high] = std::minmax(a.strides[axis], b.strides[axis]);
    if (a.shape[axis] > 1 && low < 0 && high > 0) return true;
  }
  return false;
}

// The same bytes in a type that kernels can move.
Value asMovable(const Value& value) {
  if (byteSize(value.type) == 8) return value.inPiecesOf(DataType::Int32);
  if (byteSize(value.type) == 4) return value.as(DataType::Int32);
  return value.type == DataType::UInt16 ? value.as(DataType::Int16) : value;
}

// A feature map that holds one element everywhere. A large one is a short run of memory that its rows and columns
// overlap in, and the run is in SRAM, since flash is slow to read in small pieces.
View uniformMap(Builder& builder, DataType type, const Hwc& shape, int64_t element) {
  constexpr int32_t kLargestConstant = 256;
  if (shape.elements() <= kLargestConstant) {
    const std::vector<int64_t> elements(static_cast<size_t>(shape.elements()), element);
    return builder.constant(type, {shape.h, shape.w, shape.c}, elements).view();
  }
  constexpr int32_t kRow = 32;
  const int32_t rows = divideUp(shape.h + shape.w + shape.c, kRow);
  const Value run = builder.temporary(type, {rows, 1, kRow});
  builder.add({.input = uniformMap(builder, type, {rows, 1, kRow}, element), .output = run.view()});
  View map = run.view();
  map.shape = shape;
  map.strideX = map.strideY = byteSize(type);
  return map;
}

// Gives every tile the same uniform first operand, and `second`, if any, as its second.
void addOnUniform(Builder& builder, Kernel kernel, int64_t element, const Value* second, const Value& output) {
  const LoopNest nest = loopNestOf(output, nullptr, second);
  const Tiling tiling = tileElementwise(nest);
  forEachTile(tiling, nest.offsets, [&](const Hwc& shape, const PerOperand& offsets) {
    kernel.output = tileView(output, kOutputOperand, tiling, shape, offsets);
    if (!kernel.input.valid()) kernel.input = uniformMap(builder, kernel.output.type, shape, element);
    kernel.input.shape = shape;  // the first tile is the largest
    if (second != nullptr) kernel.input2 = tileView(*second, kSecondOperand, tiling, shape, offsets);
    builder.add(kernel);
  });
}

void addTiles(Builder& builder, Kernel kernel, const Value& first, const Value* second, const Value& output) {
  const LoopNest nest = loopNestOf(output, &first, second);
  const Tiling tiling = tileElementwise(nest);
  forEachTile(tiling, nest.offsets, [&](const Hwc& shape, const PerOperand& offsets) {
    kernel.input = tileView(first, kFirstOperand, tiling, shape, offsets);
    if (second != nullptr) kernel.input2 = tileView(*second, kSecondOperand, tiling, shape, offsets);
    kernel.output = tileView(output, kOutputOperand, tiling, shape, offsets);
    builder.add(kernel);
  });
}

double costOfTiles(const Value& output, const Value* first, const Value* second) {
  return tileElementwise(loopNestOf(output, first, second)).cost;
}

void addCopy(Builder& builder, Kernel kernel, const Value& from, const Value& to) {
  const double direct = costOfTiles(to, &from, nullptr);
  // Only a second operand broadcasts, and its maximum with the least value is itself.
  if (from.repeats() && costOfTiles(to, nullptr, &from) + (2 * kKernelCost) < direct) {
    kernel.kind = KernelKind::Max;
    kernel.scale = {};
    addOnUniform(builder, kernel, minValue(from.type == DataType::Bool ? DataType::Int8 : from.type), &from, to);
    return;
  }
  const std::optional<Transposing> transposing = planTransposing(builder, kernel, from, to);
  const bool transposes = transposing && transposing->tiling.cost < direct;
  if (copyByConvolution(builder, kernel, from, to, transposes ? transposing->tiling.cost : direct)) return;
  transposes ? addTransposes(builder, kernel, *transposing) : addTiles(builder, kernel, from, nullptr, to);
}

// Copies an operand first where a kernel cannot read it, or would take longer than the copy does.
void prepareOperands(Builder& builder, Value& first, std::optional<Value>& second, const Value& output) {
  const auto pack = [&](Value& value) { value = builder.dense(distinctElements(value)).broadcastTo(output.shape); };
  const auto cost = [&] { return costOfTiles(output, &first, second ? &*second : nullptr); };
  const auto paysToCopy = [&](Value& operand, const Shape& shape) {
    constexpr double kCostPerElement = 1.5;
    const double before = cost();
    const Value original = std::exchange(operand, denseValue({}, operand.type, shape).broadcastTo(output.shape));
    const double after = cost() + (2 * kKernelCost) + (kCostPerElement * static_cast<double>(elementCount(shape)));
    operand = original;
    return after < before;
  };
  for (Value* operand : {&first, second ? &*second : nullptr}) {
    if (operand == nullptr) continue;
    const Value distinct = distinctElements(*operand);
    if (!distinct.isReadable() && (builder.isConstant(distinct) || paysToCopy(*operand, distinct.shape)))
      pack(*operand);
  }
  if (first.repeats() && paysToCopy(first, output.shape)) first = builder.dense(first);
  if (second && walkOppositeWays(first, *second)) {
    pack(first);
    pack(*second);
  }
}

}  // namespace

void Builder::elementwise(const Kernel& prototype, const Value& a, const std::optional<Value>& b, const Value& output) {
  Kernel kernel = prototype;
  Value first = a.broadcastTo(output.shape);
  if (kernel.kind == KernelKind::Copy && first.type == output.type) {
    addCopy(*this, kernel, first.withZeroPoint(0), output.withZeroPoint(0));
    return;
  }
  std::optional<Value> second;
  if (b) {
    Value other = b->broadcastTo(output.shape);
    const auto weight = [&](const Value& value) {
      return asScalarOperand(*this, value) ? 0 : distinctElements(value).elements();
    };
    if (weight(first) < weight(other)) {
      std::swap(first, other);
      kernel.swapOperands = !kernel.swapOperands;
    }
    kernel.scalar = asScalarOperand(*this, other);
    if (kernel.scalar) {
      kernel.input2 = {.type = distinctElements(other).view().type, .zeroPoint = other.zeroPoint};
    } else {
      second = other;
    }
  }

  prepareOperands(*this, first, second, output);
  addTiles(*this, kernel, first, second ? &*second : nullptr, output);
}

void Builder::copy(const Value& from, const Value& to) {
  ensure(from.shape == to.shape && byteSize(from.type) == byteSize(to.type), "a copy keeps shape and element size");
  elementwise({}, asMovable(from.as(to.type)), std::nullopt, asMovable(to));
}

void Builder::fill(const Value& to, int64_t element) {
  if (byteSize(to.type) == 8) {
    copy(constant(to.type, {}, {element}).broadcastTo(to.shape), to);
  } else {
    addOnUniform(*this, {}, element, nullptr, asMovable(to).withZeroPoint(0));
  }
}

}  // namespace lateen
