#include "passes/rewriting.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace lateen {
namespace {

bool onlyMovesFirstOperand(const Graph& graph, const Operator& op) {
  if (!op.hasInput(0) || op.outputs.size() != 1) return false;
  const Tensor& input = graph.tensors[op.inputs[0]];
  const Tensor& output = graph.tensors[op.outputs[0]];
  return isNpuValue(input) && isNpuValue(output) && haveSameEncoding(input, output) &&
         input.elements() == output.elements();
}

}  // namespace

bool isPinned(PinnedTypes pinned, std::string_view typeName) {
  return std::ranges::find(pinned, typeName) != pinned.end();
}

bool isElementwise(OpKind kind) {
  using enum OpKind;
  constexpr std::array kKinds{Abs,       Add,   Cast,     Ceil,     Cos,      Dequantize, Div,
                              Elu,       Exp,   Floor,    FloorDiv, FloorMod, Gelu,       HardSwish,
                              LeakyRelu, Log,   Logistic, Maximum,  Minimum,  Mul,        Neg,
                              Pow,       Prelu, Quantize, Relu,     Relu0To1, Relu6,      ReluN1To1,
                              Round,     Rsqrt, Sign,     Sin,      Sqrt,     Square,     SquaredDifference,
                              Sub,       Tanh};
  return std::ranges::find(kKinds, kind) != kKinds.end() || (isTosaElementwise(kind) && kind != TosaTable);
}

bool isNpuValue(const Tensor& tensor) {
  return (tensor.type == DataType::Int8 || tensor.type == DataType::UInt8 || tensor.type == DataType::Int16) &&
         tensor.data.empty() && !tensor.isVariable && tensor.quantization.scales.size() <= 1 && tensor.elements() > 0;
}

bool haveSameEncoding(const Tensor& a, const Tensor& b) {
  return a.type == b.type && a.quantization.scales == b.quantization.scales &&
         a.quantization.zeroPoints == b.quantization.zeroPoints;
}

std::optional<std::vector<int32_t>> constantOperand(const Graph& graph, const Operator& op, size_t index) {
  if (!op.hasInput(index)) return std::nullopt;
  const Tensor& tensor = graph.tensors[op.inputs[index]];
  if (!tensor.isConstant() || !isInteger(tensor.type)) return std::nullopt;
  std::vector<int32_t> elements;
  for (const int64_t element : tensor.integers()) {
    if (!std::in_range<int32_t>(element)) return std::nullopt;
    elements.push_back(static_cast<int32_t>(element));
  }
  return elements;
}

TensorId addConstant(Graph& graph, std::string name, const Shape& shape, const std::vector<int32_t>& elements) {
  return graph.tensors.add(
      {.name = std::move(name), .type = DataType::Int32, .shape = shape, .data = SharedBytes(toBytes(elements))});
}

TensorId addValueLike(Graph& graph, TensorId model, const Shape& shape) {
  Tensor tensor = graph.tensors[model];
  tensor.name += "_rearranged";
  tensor.shape = shape;
  return graph.tensors.add(std::move(tensor));
}

Permutation inverted(const Permutation& order) {
  Permutation inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int32_t>(i);
  return inverse;
}

std::optional<Permutation> permutationOf(const Graph& graph, const Operator& op) {
  if (op.kind != OpKind::Transpose || !onlyMovesFirstOperand(graph, op)) return std::nullopt;
  const Shape& shape = graph.tensors[op.inputs[0]].shape;
  std::optional<Permutation> order = constantOperand(graph, op, 1);
  Permutation identity(shape.size());
  std::iota(identity.begin(), identity.end(), 0);
  if (!order || !std::ranges::is_permutation(*order, identity)) return std::nullopt;
  if (permuted(shape, *order) != graph.tensors[op.outputs[0]].shape) return std::nullopt;
  return order;
}

bool isPlainReshape(const Graph& graph, const Operator& op) {
  return (op.kind == OpKind::Reshape || op.kind == OpKind::Squeeze || op.kind == OpKind::ExpandDims) &&
         onlyMovesFirstOperand(graph, op);
}

Operator makeTranspose(Graph& graph, TensorId from, TensorId to, const Permutation& order, SourceId source) {
  const TensorId axes = addConstant(graph, graph.tensors[to].name + "_axes", {graph.tensors[to].rank()}, order);
  return {
      .kind = OpKind::Transpose, .typeName = "TRANSPOSE", .inputs = {from, axes}, .outputs = {to}, .source = source};
}

}  // namespace lateen
