#include "passes/permute_operator.h"

#include <algorithm>
#include <utility>

namespace lateen {
namespace {

enum class OperandRole : uint8_t {
  Elements,  // a value, or a constant that broadcasts like one
  PerAxis,   // a row of integers for each axis
  Axes,      // names axes
  Unaffected,
};

// Empty for an operator that depends on the order of axes.
std::vector<OperandRole> rolesOf(const Operator& op) {
  using enum OperandRole;
  switch (op.kind) {
    case OpKind::Pad:
    case OpKind::MirrorPad:
    case OpKind::Tile: return {Elements, PerAxis};
    case OpKind::Padv2: return {Elements, PerAxis, Unaffected};
    case OpKind::Slice: return {Elements, PerAxis, PerAxis};
    case OpKind::StridedSlice: return {Elements, PerAxis, PerAxis, PerAxis};
    case OpKind::Split: return {Axes, Elements};
    case OpKind::SplitV: return {Elements, Unaffected, Axes};
    case OpKind::ReduceMax:
    case OpKind::ReduceMin:
    case OpKind::Mean:
    case OpKind::Sum: return {Elements, Axes};
    case OpKind::Lookup: return {Elements, Unaffected};
    default: break;
  }
  const bool all = isElementwise(op.kind) || op.kind == OpKind::Concatenation;
  std::vector<OperandRole> roles(all ? op.inputs.size() : 0, Elements);
  return roles;
}

// The CPU would get the file's options, so these change only where the operator is sure to leave it.
bool allowsNewOptions(const Graph& graph, const Operator& op) {
  const auto matches = [&](TensorId input) {
    return haveSameEncoding(graph.tensors[input], graph.tensors[op.outputs[0]]);
  };
  if (op.kind == OpKind::Concatenation) {
    const int32_t rank = graph.tensors[op.outputs[0]].rank();
    const int32_t axis = op.get<AxisAttributes>().axis;
    return op.activation == Activation::None && axis >= -rank && axis < rank && std::ranges::all_of(op.inputs, matches);
  }
  if (op.kind != OpKind::StridedSlice) return true;
  const auto masks = op.get<StridedSliceAttributes>();
  return (masks.ellipsisMask | masks.newAxisMask | masks.shrinkAxisMask) == 0 && !masks.endIsOffset &&
         matches(op.inputs[0]) && constantOperand(graph, op, 3) == std::vector(graph.tensors[op.inputs[0]].rank(), 1);
}

TensorId addTransposedConstant(Graph& graph, TensorId id, const Shape& shape, const Permutation& order) {
  Tensor tensor = graph.tensors[id];
  const std::vector<int64_t> strides = permuted(denseStrides(shape), order);
  const Shape newShape = permuted(shape, order);
  const int size = byteSize(tensor.type);
  Bytes bytes;
  for (int64_t index = 0; index < tensor.elements(); ++index) {
    int64_t from = 0;
    int64_t rest = index;
    for (size_t axis = order.size(); axis-- > 0; rest /= newShape[axis]) from += rest % newShape[axis] * strides[axis];
    bytes.insert(bytes.end(), tensor.data.data() + from * size, tensor.data.data() + (from + 1) * size);
  }
  tensor.shape = newShape;
  tensor.data = SharedBytes(std::move(bytes));
  return graph.tensors.add(std::move(tensor));
}

TensorId addPermutedRows(Graph& graph, TensorId id, const Permutation& order) {
  Tensor tensor = graph.tensors[id];
  const size_t row = tensor.bytes() / order.size();
  Bytes bytes;
  for (const int32_t axis : order) {
    const ByteSpan from = tensor.data.span().subspan(axis * row, row);
    bytes.insert(bytes.end(), from.begin(), from.end());
  }
  tensor.data = SharedBytes(std::move(bytes));
  return graph.tensors.add(std::move(tensor));
}

int32_t permutedMask(int32_t mask, const Permutation& order) {
  int32_t result = 0;
  for (size_t axis = 0; axis < order.size(); ++axis) result |= ((mask >> order[axis]) & 1) << axis;
  return result;
}

}  // namespace

bool worksInAnyAxisOrder(const Graph& graph, const Operator& op) {
  const std::vector<OperandRole> roles = rolesOf(op);
  if (roles.empty() || roles.size() != op.inputs.size() || op.outputs.empty()) return false;
  const int rank = graph.tensors[op.outputs[0]].rank();
  const auto isValue = [&](TensorId id) { return isNpuValue(graph.tensors[id]) && graph.tensors[id].rank() == rank; };
  const auto broadcastsToOutput = [&](const Tensor& tensor) {
    return std::ranges::equal(withRank(tensor.shape, rank), graph.tensors[op.outputs[0]].shape,
                              [](int32_t from, int32_t to) { return from == 1 || from == to; });
  };
  const auto isAxis = [&](int32_t axis) { return axis >= -rank && axis < rank; };
  for (size_t i = 0; i < roles.size(); ++i) {
    if (!op.hasInput(i)) return false;
    const Tensor& tensor = graph.tensors[op.inputs[i]];
    bool fits = tensor.isConstant() && isInteger(tensor.type);
    if (roles[i] == OperandRole::Elements) {
      fits = fits ? tensor.rank() <= rank && tensor.quantization.scales.size() <= 1 : isValue(op.inputs[i]);
    } else if (roles[i] == OperandRole::PerAxis) {
      fits = fits && tensor.rank() > 0 && tensor.shape[0] == rank;
    } else if (roles[i] == OperandRole::Axes) {
      const std::optional<std::vector<int32_t>> axes = constantOperand(graph, op, i);
      fits = axes && std::ranges::all_of(*axes, isAxis);
    }
    if (!fits || (isElementwise(op.kind) && roles[i] == OperandRole::Elements && !broadcastsToOutput(tensor)))
      return false;
  }
  return std::ranges::all_of(op.outputs, isValue) && allowsNewOptions(graph, op);
}

void permuteParameters(Graph& graph, Operator& op, const Permutation& order) {
  const auto rank = static_cast<int32_t>(order.size());
  const Permutation position = inverted(order);
  const auto newAxis = [&](int64_t axis) { return position[(axis + rank) % rank]; };
  const std::vector<OperandRole> roles = rolesOf(op);
  for (size_t i = 0; i < roles.size(); ++i) {
    const Tensor tensor = graph.tensors[op.inputs[i]];
    if (roles[i] == OperandRole::Elements && tensor.isConstant() && tensor.elements() > 1) {
      op.inputs[i] = addTransposedConstant(graph, op.inputs[i], withRank(tensor.shape, rank), order);
    } else if (roles[i] == OperandRole::PerAxis) {
      op.inputs[i] = addPermutedRows(graph, op.inputs[i], order);
    } else if (roles[i] == OperandRole::Axes) {
      std::vector<int32_t> axes;
      for (const int64_t axis : tensor.integers()) axes.push_back(newAxis(axis));
      op.inputs[i] = addConstant(graph, tensor.name, tensor.shape, axes);
    }
  }
  if (op.kind == OpKind::Concatenation) {
    op.attributes = AxisAttributes{.axis = newAxis(op.get<AxisAttributes>().axis)};
  } else if (auto* masks = std::get_if<StridedSliceAttributes>(&op.attributes)) {
    masks->beginMask = permutedMask(masks->beginMask, order);
    masks->endMask = permutedMask(masks->endMask, order);
  }
}

}  // namespace lateen
