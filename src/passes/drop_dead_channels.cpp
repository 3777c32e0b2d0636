#include "passes/drop_dead_channels.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/integers.h"

namespace lateen {
namespace {

// The MAC array takes channels in eights, so a few dead ones cost next to nothing and keep accesses aligned.
constexpr int32_t kChannelGroup = 8;

enum class ChannelRole : uint8_t {
  Opaque,
  Mixes,    // each output channel is a weighted sum of all input channels
  Carries,  // each output channel depends on the same channel of the operands only
};

int32_t depthOf(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  const bool holdsSums = (tensor.type == DataType::Int32 || tensor.type == DataType::Int48) && tensor.data.empty();
  return (isNpuValue(tensor) || holdsSums) && !tensor.isVariable && tensor.rank() >= 2 ? tensor.shape.back() : 0;
}

bool hasPlainFilter(const Graph& graph, const Operator& op, int rank, int outputAxis) {
  if (!op.hasInput(1) || op.activation > Activation::Relu6) return false;
  const Tensor& weights = graph.tensors[op.inputs[1]];
  if (!weights.isConstant() || weights.rank() != rank || byteSize(weights.type) != 1) return false;
  const int32_t outputs = depthOf(graph, op.outputs[0]);
  const Quantization& quantization = weights.quantization;
  if (weights.shape.back() != depthOf(graph, op.inputs[0]) || weights.shape[outputAxis] != outputs) return false;
  if (!quantization.perTensor() && std::ssize(quantization.scales) != outputs) return false;
  return !op.hasInput(2) ||
         (graph.tensors[op.inputs[2]].isConstant() && graph.tensors[op.inputs[2]].shape == Shape{outputs});
}

// The reader has checked the shapes.
bool hasPlainTosaFilter(const Graph& graph, const Operator& op) {
  const Tensor& weights = graph.tensors[op.inputs[1]];
  const Tensor& bias = graph.tensors[op.inputs[2]];
  return weights.isConstant() && weights.rank() == 4 && op.get<TosaWindowAttributes>().zero.second == 0 &&
         bias.isConstant() && bias.shape == Shape{depthOf(graph, op.outputs[0])};
}

ChannelRole channelRoleOf(const Graph& graph, const Operator& op) {
  if (!op.hasInput(0) || op.outputs.size() != 1) return ChannelRole::Opaque;
  const int32_t depth = depthOf(graph, op.inputs[0]);
  if (depth == 0 || depthOf(graph, op.outputs[0]) == 0) return ChannelRole::Opaque;
  const auto mixesIf = [](bool condition) { return condition ? ChannelRole::Mixes : ChannelRole::Opaque; };
  const auto carriesIf = [&](bool condition) {
    return condition && depth == depthOf(graph, op.outputs[0]) ? ChannelRole::Carries : ChannelRole::Opaque;
  };
  const int rank = graph.tensors[op.inputs[0]].rank();
  switch (op.kind) {
    case OpKind::Conv2d: return mixesIf(hasPlainFilter(graph, op, 4, 0));
    case OpKind::FullyConnected:
      return mixesIf(hasPlainFilter(graph, op, 2, 0) && !op.get<FullyConnectedAttributes>().shuffledWeights);
    case OpKind::DepthwiseConv2d: return carriesIf(hasPlainFilter(graph, op, 4, 3));
    case OpKind::TosaConvolution: return mixesIf(hasPlainTosaFilter(graph, op));
    case OpKind::TosaDepthwise: return carriesIf(hasPlainTosaFilter(graph, op));
    case OpKind::TosaAdd:
    case OpKind::TosaMul:
    case OpKind::TosaSub:
    case OpKind::Add:
    case OpKind::Sub:
    case OpKind::Mul: return carriesIf(op.hasInput(1) && depthOf(graph, op.inputs[1]) == depth);
    case OpKind::Mean: {
      const auto axes = constantOperand(graph, op, 1);
      return carriesIf(axes &&
                       std::ranges::none_of(*axes, [&](int32_t axis) { return axis == -1 || axis == rank - 1; }));
    }
    case OpKind::Padv2: return carriesIf(constantOperand(graph, op, 1) && constantOperand(graph, op, 2));
    case OpKind::TosaReduceSum:
    case OpKind::Pad:
    case OpKind::Tile: return carriesIf(constantOperand(graph, op, 1).has_value());
    case OpKind::TosaAveragePool:
    case OpKind::TosaClamp:
    case OpKind::TosaMaxPool:
    case OpKind::TosaRescale:
    case OpKind::TosaRescalePerChannel:
    case OpKind::AveragePool2d:
    case OpKind::MaxPool2d:
    case OpKind::Logistic:
    case OpKind::HardSwish:
    case OpKind::Relu:
    case OpKind::Relu6:
    case OpKind::Lookup: return carriesIf(true);
    default: return ChannelRole::Opaque;
  }
}

// Tensors whose channels correspond one to one, and so must keep the same ones.
struct ChannelFamily {
  std::vector<bool> isLive;
  std::vector<OperatorId> makers;  // that mix
  std::vector<int32_t> kept;       // empty if all are
};

class ChannelPruner {
 public:
  ChannelPruner(Graph& graph, PinnedTypes pinned)
      : graph_(graph),
        roles_(graph.operators.size()),
        parents_(graph.tensors.size()),
        families_(graph.tensors.size()),
        narrowed_(graph.tensors.size()) {
    for (const TensorId id : graph.tensors.ids()) parents_[id] = id;
    for (const OperatorId id : graph.operators.ids()) {
      const Operator& op = graph.operators[id];
      roles_[id] = isPinned(pinned, op.typeName) ? ChannelRole::Opaque : channelRoleOf(graph, op);
      if (roles_[id] != ChannelRole::Carries) continue;
      for (const TensorId input : op.inputs) {
        if (input.valid() && !graph.tensors[input].isConstant()) parents_[rootOf(input)] = rootOf(op.outputs[0]);
      }
    }
  }

  void run() {
    markLiveChannels();
    for (ChannelFamily& family : families_) chooseKept(family);
    for (const OperatorId id : graph_.operators.ids()) {
      if (roles_[id] != ChannelRole::Opaque) rewrite(graph_.operators[id], roles_[id]);
    }
  }

 private:
  TensorId rootOf(TensorId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  ChannelFamily& familyOf(TensorId id) {
    ChannelFamily& family = families_[rootOf(id)];
    if (family.isLive.empty()) family.isLive.resize(depthOf(graph_, id));
    return family;
  }

  void markLive(TensorId id, int32_t channel) {
    ChannelFamily& family = familyOf(id);
    if (family.isLive[channel]) return;
    family.isLive[channel] = true;
    for (const OperatorId maker : family.makers) pending_.emplace_back(maker, channel);
  }

  void markWhole(const std::vector<TensorId>& tensors) {
    for (const TensorId id : tensors) {
      for (int32_t channel = 0; id.valid() && channel < depthOf(graph_, id); ++channel) markLive(id, channel);
    }
  }

  // What one output channel of a mixing operator reads.
  void markRead(const Operator& op, int32_t output) {
    const Tensor& weights = graph_.tensors[op.inputs[1]];
    // Operators disagree about a signed zero point, so with one no weight is known to be zero.
    const bool isOffset = weights.type == DataType::UInt8;
    const int32_t zero = isOffset || weights.quantization.zeroPoint() == 0 ? weights.quantization.zeroPoint() : -1;
    const auto size = static_cast<size_t>(weights.elements() / weights.shape[0]);
    const auto depth = static_cast<size_t>(weights.shape.back());
    const ByteSpan filter = weights.data.span().subspan(output * size, size);
    const std::vector<bool>& isLive = familyOf(op.inputs[0]).isLive;
    for (size_t channel = 0; channel < depth; ++channel) {
      for (size_t at = channel; at < size && !isLive[channel]; at += depth) {
        if (filter[at] != zero) markLive(op.inputs[0], static_cast<int32_t>(channel));
      }
    }
  }

  void markLiveChannels() {
    for (const OperatorId id : graph_.operators.ids()) {
      if (roles_[id] == ChannelRole::Mixes) familyOf(graph_.operators[id].outputs[0]).makers.push_back(id);
    }
    markWhole(graph_.inputs);
    markWhole(graph_.outputs);
    for (const OperatorId id : graph_.operators.ids()) {
      if (roles_[id] != ChannelRole::Opaque) continue;
      markWhole(graph_.operators[id].inputs);
      markWhole(graph_.operators[id].outputs);
    }
    while (!pending_.empty()) {
      const auto [maker, channel] = pending_.back();
      pending_.pop_back();
      markRead(graph_.operators[maker], channel);
    }
  }

  static void chooseKept(ChannelFamily& family) {
    const auto depth = static_cast<int32_t>(family.isLive.size());
    const auto live = static_cast<int32_t>(std::count(family.isLive.begin(), family.isLive.end(), true));
    int32_t spare = roundUp(std::max(live, 1), kChannelGroup) - live;
    if (live + spare >= depth) return;
    for (int32_t channel = 0; channel < depth; ++channel) {
      if (family.isLive[channel] || spare-- > 0) family.kept.push_back(channel);
    }
  }

  // Operators that share a constant and keep the same part of it still share it.
  TensorId picked(TensorId id, int axis, const std::vector<int32_t>& kept, bool isOutputAxis) {
    if (kept.empty()) return id;
    const auto [known, isNew] = constants_.try_emplace({id, axis, kept});
    if (!isNew) return known->second;
    Tensor tensor = graph_.tensors[id];
    const auto run = static_cast<size_t>(denseStrides(tensor.shape)[axis] * byteSize(tensor.type));
    Bytes bytes;
    for (size_t first = 0; std::cmp_less(first, tensor.bytes()); first += run * tensor.shape[axis]) {
      for (const int32_t index : kept) {
        const ByteSpan part = tensor.data.span().subspan(first + (index * run), run);
        bytes.insert(bytes.end(), part.begin(), part.end());
      }
    }
    Quantization& quantization = tensor.quantization;
    if (isOutputAxis && std::ssize(quantization.scales) == tensor.shape[axis]) {
      quantization.scales = permuted(quantization.scales, kept);
      quantization.zeroPoints.resize(kept.size(), quantization.zeroPoint());
    }
    tensor.shape[axis] = static_cast<int32_t>(kept.size());
    tensor.data = SharedBytes(std::move(bytes));
    return known->second = graph_.tensors.add(std::move(tensor));
  }

  void narrow(TensorId& id) {
    const std::vector<int32_t>& kept = familyOf(id).kept;
    if (kept.empty()) return;
    if (!narrowed_[id].valid()) {
      Shape shape = graph_.tensors[id].shape;
      shape.back() = static_cast<int32_t>(kept.size());
      narrowed_[id] = addValueLike(graph_, id, shape);
    }
    id = narrowed_[id];
  }

  void rewrite(Operator& op, ChannelRole role) {
    const std::vector<int32_t>& outputs = familyOf(op.outputs[0]).kept;
    if (op.kind == OpKind::TosaRescalePerChannel && !outputs.empty()) {
      auto& rescale = std::get<TosaRescaleAttributes>(op.attributes);
      rescale.multipliers = permuted(rescale.multipliers, outputs);
      rescale.shifts = permuted(rescale.shifts, outputs);
    }
    if (role == ChannelRole::Mixes || op.kind == OpKind::DepthwiseConv2d || op.kind == OpKind::TosaDepthwise) {
      // TOSA's depthwise weights end in the multiplier, which is 1 here.
      const int last = graph_.tensors[op.inputs[1]].rank() - (op.kind == OpKind::TosaDepthwise ? 2 : 1);
      const bool mixes = role == ChannelRole::Mixes;
      op.inputs[1] = picked(op.inputs[1], mixes ? 0 : last, outputs, true);
      if (mixes) op.inputs[1] = picked(op.inputs[1], last, familyOf(op.inputs[0]).kept, false);
      if (op.hasInput(2)) op.inputs[2] = picked(op.inputs[2], 0, outputs, true);
    }
    for (TensorId& input : op.inputs) {
      if (input.valid() && !graph_.tensors[input].isConstant()) narrow(input);
    }
    narrow(op.outputs[0]);
  }

  Graph& graph_;
  IdVector<OperatorId, ChannelRole> roles_;
  IdVector<TensorId, TensorId> parents_;
  IdVector<TensorId, ChannelFamily> families_;  // by root
  IdVector<TensorId, TensorId> narrowed_;
  std::vector<std::pair<OperatorId, int32_t>> pending_;  // output channels whose inputs are still to be marked
  std::map<std::tuple<TensorId, int, std::vector<int32_t>>, TensorId> constants_;
};

}  // namespace

void dropDeadChannels(Graph& graph, PinnedTypes pinned) { ChannelPruner(graph, pinned).run(); }

}  // namespace lateen
