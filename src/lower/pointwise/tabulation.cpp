#include "lower/pointwise/tabulation.h"

#include <algorithm>

#include "lower/pointwise/operands.h"
#include "lower/pointwise/tables.h"
#include "reference/interpreter.h"

namespace lateen::pointwise {
namespace {

// Loading a table takes about as long as an elementwise kernel takes for a third as many elements.
constexpr int64_t kElementsWorthATable = 1024;
constexpr int kLongestTracedChain = 4;

bool isByteType(DataType type) { return type == DataType::Int8 || type == DataType::UInt8; }

bool isScalarConstant(const Tensor& tensor) { return tensor.isConstant() && tensor.elements() == 1; }

// Runs the operator with every operand but the scalar constants in another shape.
std::optional<Bytes> evaluateReshaped(const Graph& graph, const Operator& op, const Shape& shape,
                                      const std::vector<ByteSpan>& inputs) {
  Graph scratch;
  Operator copy = op;
  for (size_t index = 0; index < op.inputs.size(); ++index) {
    Tensor tensor = graph.tensors[op.inputs[index]];
    tensor.shape = inputs[index].empty() ? Shape{1} : shape;
    if (!inputs[index].empty()) tensor.data = {};
    tensor.isVariable = false;
    copy.inputs[index] = scratch.tensors.add(std::move(tensor));
  }
  Tensor output = graph.tensors[op.outputs[0]];
  output.shape = shape;
  copy.outputs = {scratch.tensors.add(std::move(output))};
  std::optional<std::vector<Bytes>> outputs = reference::evaluate(scratch, copy, inputs);
  if (!outputs) return std::nullopt;
  return std::move(outputs->front());
}

bool actsOnEachElement(OpKind kind) {
  constexpr std::array kKinds{
      OpKind::Abs,   OpKind::Add,      OpKind::Exp,     OpKind::Gelu,     OpKind::HardSwish, OpKind::LeakyRelu,
      OpKind::Log,   OpKind::Logistic, OpKind::Maximum, OpKind::Minimum,  OpKind::Mul,       OpKind::Neg,
      OpKind::Prelu, OpKind::Quantize, OpKind::Relu,    OpKind::Relu0To1, OpKind::Relu6,     OpKind::ReluN1To1,
      OpKind::Rsqrt, OpKind::Sqrt,     OpKind::Sub,     OpKind::Tanh,     OpKind::Lookup,    OpKind::SquaredDifference};
  return std::ranges::find(kKinds, kind) != kKinds.end();
}

// Finds the 8-bit tensor of which an operator's result is a function, and that function.
class ChainTracer {
 public:
  explicit ChainTracer(const Builder& builder) : builder_(builder) {}

  // The nearest tensor that all of the operator's varying inputs derive from.
  [[nodiscard]] TensorId root(const Operator& op) const {
    std::vector<TensorId> candidates = varyingInputs(op);
    for (size_t next = 0; next < candidates.size() && next < size_t{2} * kLongestTracedChain; ++next) {
      const TensorId candidate = candidates[next];
      if (isByteType(builder_.tensor(candidate).type) && dependsOnlyOn(op, candidate, kLongestTracedChain)) {
        return candidate;
      }
      if (const Operator* producer = builder_.producer(candidate)) {
        for (const TensorId input : varyingInputs(*producer)) candidates.push_back(input);
      }
    }
    return {};
  }

  [[nodiscard]] std::optional<Bytes> results(const Operator& op, TensorId root) const {
    std::vector<Bytes> operands(op.inputs.size());
    for (size_t index = 0; index < op.inputs.size(); ++index) {
      const TensorId input = op.inputs[index];
      if (input == root) {
        const int64_t lowest = minValue(builder_.tensor(root).type);
        for (int64_t entry = 0; entry < 256; ++entry) operands[index].push_back(static_cast<uint8_t>(lowest + entry));
      } else if (!builder_.tensor(input).isConstant()) {
        std::optional<Bytes> earlier = results(*builder_.producer(input), root);
        if (!earlier) return std::nullopt;
        operands[index] = std::move(*earlier);
      }
    }
    if (op.kind == OpKind::Lookup) return reference::evaluateElements(builder_.graph(), op, operands[0]);
    return evaluateReshaped(builder_.graph(), op, {256}, {operands.begin(), operands.end()});
  }

 private:
  // None unless the operator acts on each element alike.
  [[nodiscard]] std::vector<TensorId> varyingInputs(const Operator& op) const {
    if (!actsOnEachElement(op.kind)) return {};
    std::vector<TensorId> varying;
    for (size_t index = 0; index < (op.kind == OpKind::Lookup ? 1 : op.inputs.size()); ++index) {
      const Tensor& input = builder_.tensor(op.inputs[index]);
      if (isScalarConstant(input)) continue;
      if (input.isConstant() || input.isVariable || input.shape != builder_.tensor(op.outputs[0]).shape) return {};
      varying.push_back(op.inputs[index]);
    }
    return varying;
  }

  [[nodiscard]] bool dependsOnlyOn(const Operator& op, TensorId root, int depth) const {
    const std::vector<TensorId> inputs = varyingInputs(op);
    return !inputs.empty() && std::ranges::all_of(inputs, [&](TensorId input) {
      const Operator* producer = builder_.producer(input);
      return input == root || (depth > 0 && producer != nullptr && dependsOnlyOn(*producer, root, depth - 1));
    });
  }

  const Builder& builder_;
};

Bytes tabulateBytes(const Builder& builder, const Operator& op) {
  std::optional<Bytes> results = reference::tabulate(builder.graph(), op);
  require(results.has_value(), kDefinedRule, "it takes {} to {}", toString(builder.tensor(op.inputs[0]).type),
          toString(builder.tensor(op.outputs[0]).type));
  return std::move(results).value_or(Bytes());
}

}  // namespace

std::vector<int32_t> tabulateResults(const Builder& builder, const Operator& op) {
  const Bytes bytes = tabulateBytes(builder, op);
  const DataType type = builder.tensor(op.outputs[0]).type;
  std::vector<int32_t> results;
  for (size_t offset = 0; offset < bytes.size(); offset += byteSize(type)) {
    results.push_back(static_cast<int32_t>(loadInteger(type, &bytes[offset])));
  }
  return results;
}

void lowerAsByteTable(Builder& builder, const Operator& op) {
  const DataType type = builder.tensor(op.outputs[0]).type;
  const Value input = builder.value(op.inputs[0]);
  if (byteSize(type) == 1) {
    defineOutput(builder, op, lookUpBytes(builder, input, tabulateBytes(builder, op), type));
  } else {
    const std::vector<int32_t> results = tabulateResults(builder, op);
    defineOutput(builder, op, lookUpWords(builder, input, std::span(results).first<256>(), type));
  }
}

bool tryByteTable(Builder& builder, const Operator& op) {
  const Tensor& output = builder.tensor(op.outputs[0]);
  if (!isByteType(output.type) || !builder.options().optimisations.has(Optimisation::FuseActivations)) return false;
  const ChainTracer tracer(builder);
  const TensorId root = tracer.root(op);
  if (!root.valid()) return false;
  const auto isRoot = [root](TensorId input) { return input == root; };
  const bool spansOperators = std::ranges::any_of(
      op.inputs, [&](TensorId input) { return !isRoot(input) && !builder.tensor(input).isConstant(); });
  const bool fuses = builder.producer(root) != nullptr && !builder.uses().isOutput[root] &&
                     std::cmp_equal(builder.uses().consumers[root].size(), std::ranges::count_if(op.inputs, isRoot));
  const bool beatsKernel = op.kind == OpKind::Add || op.kind == OpKind::Sub || op.kind == OpKind::Prelu ||
                           op.kind == OpKind::SquaredDifference;
  if (!spansOperators && !((fuses || beatsKernel) && output.elements() >= kElementsWorthATable)) return false;
  const std::optional<Bytes> results = tracer.results(op, root);
  if (!results) return false;
  defineOutput(builder, op, lookUpBytes(builder, builder.value(root), *results, output.type));
  return true;
}

std::optional<Bytes> evaluateOn(const Builder& builder, const Operator& op, const Shape& shape, const Bytes& input) {
  return evaluateReshaped(builder.graph(), op, shape, {input});
}

}  // namespace lateen::pointwise
