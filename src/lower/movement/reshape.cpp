// Operators that see all of their input differently.

#include <algorithm>
#include <set>

#include "lower/movement/operands.h"

namespace lateen::movement {
namespace {

void lowerReshape(Builder& builder, const Operator& op) {
  requireOperands(op, 1);
  const Value input = builder.value(op.inputs[0]);
  const Tensor& output = builder.tensor(op.outputs[0]);
  require(input.elements() == output.elements() && input.type == output.type, kWellFormed, "{} {} becomes {} {}",
          toString(input.type), toString(input.shape), toString(output.type), toString(output.shape));
  builder.define(op.outputs[0], builder.reshape(input, output.shape));
}

void lowerTranspose(Builder& builder, const Operator& op) {
  requireOperands(op, 2);
  const Value input = builder.value(op.inputs[0]);
  std::vector<int> order;
  for (const int32_t axis : parameters(builder, op, 1, input.rank())) order.push_back(axisWithin(axis, input.rank()));
  require(std::set(order.begin(), order.end()).size() == order.size(), kWellFormed, "an axis is named twice");
  defineChecked(builder, op.outputs[0], input.transposed(order));
}

void lowerReverse(Builder& builder, const Operator& op) {
  requireOperands(op, 2);
  Value value = builder.value(op.inputs[0]);
  std::set<int> reversed;
  for (const int32_t named : parameters(builder, op, 1)) {
    const int axis = axisWithin(named, value.rank());
    require(reversed.insert(axis).second, kWellFormed, "an axis is named twice");
    value = value.sliced(axis, value.shape[axis] - 1, value.shape[axis], -1);
  }
  defineChecked(builder, op.outputs[0], value);
}

void lowerBroadcastTo(Builder& builder, const Operator& op) {
  requireOperands(op, 1);
  const Value input = builder.value(op.inputs[0]);
  const Shape& shape = builder.tensor(op.outputs[0]).shape;
  const bool fits = std::ranges::equal(withRank(input.shape, static_cast<int>(shape.size())), shape,
                                       [](int32_t from, int32_t to) { return from == 1 || from == to; });
  require(fits, kWellFormed, "{} does not broadcast to {}", toString(input.shape), toString(shape));
  defineChecked(builder, op.outputs[0], input.broadcastTo(shape));
}

void lowerTile(Builder& builder, const Operator& op) {
  requireOperands(op, 2);
  const Value input = builder.value(op.inputs[0]);
  const std::vector<int32_t> multiples = parameters(builder, op, 1, input.rank());
  Shape once;
  Shape repeated;
  Shape whole;
  for (int axis = 0; axis < input.rank(); ++axis) {
    once.insert(once.end(), {1, input.shape[axis]});
    repeated.insert(repeated.end(), {multiples[axis], input.shape[axis]});
    whole.push_back(checkedExtent(int64_t{multiples[axis]} * input.shape[axis]));
  }
  requireResult(builder, op.outputs[0], input.type, whole);
  builder.define(op.outputs[0], builder.reshape(builder.reshape(input, once).broadcastTo(repeated), whole));
}

}  // namespace

std::vector<Lowering> reshapeLowerings() {
  constexpr std::string_view kFree = "Moves no data, unless the result leaves the NPU.";
  constexpr std::string_view kRepeats = "Moves no data where the reader can broadcast.";
  const std::vector<const Rule*> rules{&kWellFormed, &kConstantParameters};
  return {
      {OpKind::Reshape, "RESHAPE", lowerReshape, {&kWellFormed}, kFree},
      {OpKind::Squeeze, "SQUEEZE", lowerReshape, {&kWellFormed}, kFree},
      {OpKind::ExpandDims, "EXPAND_DIMS", lowerReshape, {&kWellFormed}, kFree},
      {OpKind::Transpose, "TRANSPOSE", lowerTranspose, rules,
       "Any rank. Moves data only once the result is read with a different last axis, or leaves the NPU."},
      {OpKind::ReverseV2, "REVERSE_V2", lowerReverse, rules, "Any set of axes."},
      {OpKind::BroadcastTo, "BROADCAST_TO", lowerBroadcastTo, {&kWellFormed}, kRepeats},
      {OpKind::Tile, "TILE", lowerTile, rules, kRepeats},
  };
}

}  // namespace lateen::movement
