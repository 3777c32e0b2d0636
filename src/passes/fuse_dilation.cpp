#include "passes/fuse_dilation.h"

#include <algorithm>
#include <utility>

namespace lateen {
namespace {

// Well within what the convolution's lowering takes.
constexpr int32_t kWidestDilatedKernel = 64;

const Operator* soleProducer(const Graph& graph, const Uses& uses, const Operator& reader) {
  if (!reader.hasInput(0)) return nullptr;
  const TensorId value = reader.inputs[0];
  if (!uses.producer[value].valid() || uses.isOutput[value] || uses.consumers[value].size() != 1) return nullptr;
  return &graph.operators[uses.producer[value]];
}

bool movesFeatureMap(const Graph& graph, const Operator& op, OpKind kind) {
  if (op.kind != kind || !op.hasInput(0) || op.outputs.size() != 1) return false;
  const Tensor& input = graph.tensors[op.inputs[0]];
  const Tensor& output = graph.tensors[op.outputs[0]];
  return isNpuValue(input) && haveSameEncoding(input, output) && input.rank() == 4 && output.rank() == 4;
}

bool isPlainValidConvolution(const Graph& graph, const Operator& op) {
  if ((op.kind != OpKind::Conv2d && op.kind != OpKind::DepthwiseConv2d) || !op.hasInput(1)) return false;
  const auto window = op.get<WindowAttributes>();
  const Tensor& weights = graph.tensors[op.inputs[1]];
  return window.padding == PaddingMode::Valid && window.stride == Yx{1, 1} && window.dilation == Yx{1, 1} &&
         weights.isConstant() && weights.rank() == 4 && (!op.hasInput(2) || graph.tensors[op.inputs[2]].isConstant());
}

// The PAD and the convolution that can stand in for `gather` and the two operators before it.
std::optional<std::pair<Operator, Operator>> asDilated(Graph& graph, const Operator& scatter, Operator convolution,
                                                       const Operator& gather) {
  const auto block = constantOperand(graph, scatter, 1);
  const auto pads = constantOperand(graph, scatter, 2);
  const auto crops = constantOperand(graph, gather, 2);
  if (!block || !pads || !crops || block != constantOperand(graph, gather, 1)) return std::nullopt;
  if (block->size() != 2 || pads->size() != 4 || crops->size() != 4) return std::nullopt;

  Shape padded = graph.tensors[scatter.inputs[0]].shape;
  std::vector<int32_t> padding(8);
  for (size_t axis = 1; axis <= 2; ++axis) {
    const int64_t reach = int64_t{graph.tensors[convolution.inputs[1]].shape[axis] - 1} * (*block)[axis - 1];
    int64_t extent = padded[axis];
    for (size_t i = 2 * axis - 2; i < 2 * axis; ++i) {
      if ((*crops)[i] < 0 || (*pads)[i] < (*crops)[i]) return std::nullopt;
      padding[i + 2] = (*pads)[i] - (*crops)[i];
      extent += padding[i + 2];
    }
    const int32_t outputExtent = graph.tensors[gather.outputs[0]].shape[axis];
    if ((*block)[axis - 1] < 1 || reach >= kWidestDilatedKernel || extent - reach != outputExtent) return std::nullopt;
    padded[axis] = static_cast<int32_t>(extent);
  }

  const TensorId amounts = addConstant(graph, graph.tensors[scatter.inputs[2]].name, {4, 2}, padding);
  convolution.inputs[0] = addValueLike(graph, scatter.outputs[0], padded);
  convolution.outputs = gather.outputs;
  std::get<WindowAttributes>(convolution.attributes).dilation = {(*block)[0], (*block)[1]};
  Operator pad{.kind = OpKind::Pad,
               .typeName = "PAD",
               .inputs = {scatter.inputs[0], amounts},
               .outputs = {convolution.inputs[0]},
               .source = scatter.source};
  return std::pair{std::move(pad), std::move(convolution)};
}

}  // namespace

void fuseDilation(Graph& graph, PinnedTypes pinned) {
  if (isPinned(pinned, "PAD")) return;
  const Uses uses(graph);
  const auto mayRewrite = [&](const Operator* op) { return op != nullptr && !isPinned(pinned, op->typeName); };
  IdVector<OperatorId, Operator> operators;
  for (const Operator& op : graph.operators) {
    std::optional<std::pair<Operator, Operator>> dilated;
    if (movesFeatureMap(graph, op, OpKind::BatchToSpaceNd) && mayRewrite(&op)) {
      const Operator* convolution = soleProducer(graph, uses, op);
      const Operator* scatter = mayRewrite(convolution) ? soleProducer(graph, uses, *convolution) : nullptr;
      if (mayRewrite(scatter) && movesFeatureMap(graph, *scatter, OpKind::SpaceToBatchNd) &&
          isPlainValidConvolution(graph, *convolution)) {
        dilated = asDilated(graph, *scatter, *convolution, op);
      }
    }
    if (dilated) operators.add(dilated->first);
    operators.add(dilated ? dilated->second : op);
  }
  graph.operators = std::move(operators);
}

}  // namespace lateen
