// Reductions, and the operators that only move elements. Most become TFLite's of the same meaning.

#include <algorithm>
#include <numeric>

#include "formats/tosa/translate.h"

namespace lateen::tosa {
namespace {

void expectMovable(const Operands& o, size_t inputs, size_t values = 1) {
  o.expectInputs(inputs);
  o.expectOneType({DataType::Bool, DataType::Int4, DataType::Int8, DataType::Int16, DataType::Int32, DataType::Int48},
                  0, values);
}

// `extentOf(axis)` gives the output's extent along each of the input's axes.
template <typename ExtentOf>
void expectExtents(const Operands& o, const ExtentOf& extentOf) {
  o.expectShapes(o.input(0).rank() == o.output().rank());
  for (size_t axis = 0; axis < o.output().shape.size(); ++axis)
    o.expectShapes(o.output().shape[axis] == extentOf(axis));
}

void reduction(Operands& o, OpKind kind, std::initializer_list<DataType> types) {
  o.expectInputs(1);
  o.expectOneType(types, 0, 1);
  const int32_t along = o.axis(o.input(0).rank());
  expectExtents(o, [&](size_t axis) { return std::cmp_equal(axis, along) ? 1 : o.input(0).shape[axis]; });
  o.become(kind, {o.id(0), o.addConstant({1}, {along})});
}

void argExtreme(Operands& o) {
  o.expectInputs(1);
  o.expectTypes(isOneOf(o.input(0).type, {DataType::Int8, DataType::Int16}) &&
                isOneOf(o.output().type, {DataType::Int32, DataType::Int64}));
  const int32_t axis = o.axis(o.input(0).rank());
  Shape shape = o.input(0).shape;
  shape.erase(shape.begin() + axis);
  o.expectShapes(shape == o.output().shape);
  o.become(o.code() == Op_ARGMAX ? OpKind::ArgMax : OpKind::ArgMin, {o.id(0), o.addConstant({1}, {axis})});
}

void concatenation(Operands& o) {
  expectMovable(o, std::max<size_t>(o.count(), 1), o.count());
  const int32_t axis = o.axis(o.output().rank());
  std::vector<TensorId> inputs;
  int64_t total = 0;
  for (size_t index = 0; index < o.count(); ++index) {
    Shape shape = o.input(index).shape;
    o.expectShapes(shape.size() == o.output().shape.size());
    total += std::exchange(shape[axis], o.output().shape[axis]);
    o.expectShapes(shape == o.output().shape);
    inputs.push_back(o.id(index));
  }
  o.expectShapes(total == o.output().shape[axis]);
  o.become(OpKind::Concatenation, inputs, AxisAttributes{axis});
}

void gather(Operands& o) {
  expectMovable(o, 2);
  o.expectTypes(o.input(1).type == DataType::Int32);
  const Shape& values = o.input(0).shape;
  const Shape& indices = o.input(1).shape;
  o.expectShapes(values.size() == 3 && indices.size() == 2 && values[0] == indices[0] &&
                 o.output().shape == Shape{values[0], indices[1], values[2]});
  if (values[0] == 1 && o.input(1).isConstant()) {
    return o.become(OpKind::Gather, {o.id(0), o.addConstant({indices[1]}, o.parameters(1, indices[1]))},
                    AxisAttributes{.axis = 1});
  }
  o.become(OpKind::Gather, {o.id(0), o.id(1)}, AxisAttributes{.axis = 1, .batchDimensions = 1});
}

// Each index starts a run of rows.
void rowGather(Operands& o) {
  expectMovable(o, 3);
  const Shape values = o.input(0).shape;
  const Shape starts = o.input(1).shape;
  const int32_t rows = o.parameter(2);
  o.expectShapes(values.size() == 3 && starts.size() == 2 && values[0] == starts[0] && rows > 0 &&
                 int64_t{starts[1]} * rows <= INT32_MAX &&
                 o.output().shape == Shape{values[0], starts[1] * rows, values[2]});
  expect(values[0] == 1, Cause::Operator, "it has a batch of {}, not 1", values[0]);
  std::vector<int32_t> indices;
  for (const int32_t start : o.parameters(1, starts[1])) {
    expect(start >= 0 && start <= values[1] - rows, Cause::Malformed, "it takes {} of {} rows from {} on", rows,
           values[1], start);
    for (int32_t row = 0; row < rows; ++row) indices.push_back(start + row);
  }
  o.become(OpKind::Gather, {o.id(0), o.addConstant({starts[1] * rows}, indices)}, AxisAttributes{.axis = 1});
}

void scatter(Operands& o) {
  expectMovable(o, 3);
  o.expectTypes(o.input(1).type == DataType::Int32 && o.input(2).type == o.output().type);
  const Shape& values = o.input(0).shape;
  const Shape& indices = o.input(1).shape;
  o.expectShapes(values.size() == 3 && indices.size() == 2 && values[0] == indices[0] && o.output().shape == values &&
                 o.input(2).shape == Shape{values[0], indices[1], values[2]});
  o.become(OpKind::TosaScatter, {o.id(0), o.id(1), o.id(2)});
}

void pad(Operands& o) {
  expectMovable(o, 3);
  o.expectTypes(o.input(2).type == o.output().type);
  const Shape shape = o.input(0).shape;
  const std::vector<int32_t> amounts = o.parameters(1, 2 * shape.size());
  o.expectShapes(o.input(2).elements() == 1 &&
                 std::ranges::all_of(amounts, [](int32_t amount) { return amount >= 0; }));
  expectExtents(o, [&](size_t axis) { return int64_t{shape[axis]} + amounts[2 * axis] + amounts[(2 * axis) + 1]; });
  o.become(OpKind::Padv2, {o.id(0), o.addConstant({o.output().rank(), 2}, amounts), o.id(2)});
}

void reshape(Operands& o) {
  expectMovable(o, o.code() == Op_IDENTITY ? 1 : 2);
  o.expectShapes(o.input(0).elements() == o.output().elements());
  o.become(OpKind::Reshape, {o.id(0)});
}

void reverse(Operands& o) {
  expectMovable(o, 1);
  o.expectShapes(o.input(0).shape == o.output().shape);
  o.become(OpKind::ReverseV2, {o.id(0), o.addConstant({1}, {o.axis(o.output().rank())})});
}

void slice(Operands& o) {
  expectMovable(o, 3);
  const Shape shape = o.input(0).shape;
  const std::vector<int32_t> begin = o.parameters(1, shape.size());
  const std::vector<int32_t> size = o.parameters(2, shape.size());
  expectExtents(
      o, [&](size_t axis) { return begin[axis] >= 0 && size[axis] <= shape[axis] - begin[axis] ? size[axis] : -1; });
  const Shape perAxis{o.output().rank()};
  o.become(OpKind::Slice, {o.id(0), o.addConstant(perAxis, begin), o.addConstant(perAxis, size)});
}

void tile(Operands& o) {
  expectMovable(o, 2);
  const std::vector<int32_t> repeats = o.parameters(1, o.input(0).shape.size());
  expectExtents(o, [&](size_t axis) { return int64_t{o.input(0).shape[axis]} * repeats[axis]; });
  o.become(OpKind::Tile, {o.id(0), o.addConstant({o.output().rank()}, repeats)});
}

void transpose(Operands& o) {
  expectMovable(o, 1);
  const std::vector<int32_t> order = listOf(o.options<Order>().axes(), o.input(0).shape.size());
  std::vector<int32_t> axes(order.size());
  std::iota(axes.begin(), axes.end(), 0);
  expect(std::ranges::is_permutation(order, axes), Cause::Malformed, "its order of axes is {}", toString(order));
  expectExtents(o, [&](size_t axis) { return o.input(0).shape[order[axis]]; });
  o.become(OpKind::Transpose, {o.id(0), o.addConstant({o.output().rank()}, order)});
}

}  // namespace

bool translateMovement(Operands& o) {
  using enum DataType;
  switch (o.code()) {
    case Op_ARGMAX:
    case Op_ARGMIN: argExtreme(o); return true;
    case Op_CONCAT: concatenation(o); return true;
    case Op_GATHER: gather(o); return true;
    case Op_IDENTITY:
    case Op_RESHAPE: reshape(o); return true;
    case Op_PAD: pad(o); return true;
    case Op_REDUCE_ALL: reduction(o, OpKind::TosaReduceMin, {Bool}); return true;
    case Op_REDUCE_ANY: reduction(o, OpKind::TosaReduceMax, {Bool}); return true;
    case Op_REDUCE_MAX: reduction(o, OpKind::TosaReduceMax, {Int8, Int16, Int32}); return true;
    case Op_REDUCE_MIN: reduction(o, OpKind::TosaReduceMin, {Int8, Int16, Int32}); return true;
    case Op_REDUCE_SUM: reduction(o, OpKind::TosaReduceSum, {Int32}); return true;
    case Op_REVERSE: reverse(o); return true;
    case Op_ROW_GATHER: rowGather(o); return true;
    case Op_SCATTER: scatter(o); return true;
    case Op_SLICE: slice(o); return true;
    case Op_TILE: tile(o); return true;
    case Op_TRANSPOSE: transpose(o); return true;
    default: return false;
  }
}

}  // namespace lateen::tosa
