#include "verify/inputs.h"

#include <algorithm>
#include <optional>

namespace lateen {
namespace {

std::pair<double, double> realRange(const Graph& graph, TensorId id) {
  for (const Operator& op : graph.operators) {
    if (op.kind != OpKind::Quantize || !op.hasInput(0) || op.inputs[0] != id || op.outputs.empty()) continue;
    const Tensor& output = graph.tensors[op.outputs[0]];
    if (!isInteger(output.type)) continue;
    const auto real = [&](int64_t value) {
      return (static_cast<double>(value) - output.quantization.zeroPoint()) * output.quantization.scale();
    };
    return {real(minValue(output.type)), real(maxValue(output.type))};
  }
  return {-1, 1};
}

// How many values from zero up an input can take, if an operator reads it as indices or as the bits of a shift.
std::optional<int64_t> choicesOf(const Graph& graph, TensorId id) {
  std::optional<int64_t> fewest;
  for (const Operator& op : graph.operators) {
    if (!op.hasInput(0) || !op.hasInput(1) || op.inputs[1] != id) continue;
    const Tensor& first = graph.tensors[op.inputs[0]];
    int64_t choices = 0;
    if (op.kind == OpKind::TosaLeftShift || op.kind == OpKind::TosaLogicalRightShift ||
        op.kind == OpKind::TosaArithmeticRightShift)
      choices = int64_t{8} * byteSize(first.type);
    const int32_t axis = op.kind == OpKind::TosaScatter ? 1 : op.get<AxisAttributes>().axis;
    if ((op.kind == OpKind::Gather || op.kind == OpKind::TosaScatter) && axis >= -first.rank() && axis < first.rank())
      choices = first.shape[(axis + first.rank()) % first.rank()];
    if (choices > 0) fewest = std::min(choices, fewest.value_or(choices));
  }
  return fewest;
}

}  // namespace

void fillWithNoise(std::span<uint8_t> bytes, Random& random) {
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) store(bytes.data(), random.next());
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.next());
}

Bytes randomValues(const Graph& graph, TensorId id, bool moderate, Random& random) {
  const Tensor& tensor = graph.tensors[id];
  Bytes bytes(static_cast<size_t>(tensor.bytes()));
  const size_t size = byteSize(tensor.type);
  if (tensor.type == DataType::Float32) {
    const auto [low, high] = realRange(graph, id);
    for (size_t at = 0; at < bytes.size(); at += size) {
      const double value = low + ((high - low) * static_cast<double>(random.below(1 << 24)) / (1 << 24));
      store(&bytes[at], static_cast<float>(moderate ? value / 4 : value));
    }
  } else if (tensor.type == DataType::Bool) {
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.below(2));
  } else if (const std::optional<int64_t> choices = choicesOf(graph, id); choices && isInteger(tensor.type)) {
    for (size_t at = 0; at < bytes.size(); at += size) storeInteger(tensor.type, &bytes[at], random.below(*choices));
  } else if (isInteger(tensor.type)) {
    // Wider integers are counts, indices or sums, and never fill their type.
    const int64_t bound = size > 2 && moderate ? 400 : 1 << 16;
    const int64_t low = std::max(minValue(tensor.type), -bound);
    const int64_t high = std::min(maxValue(tensor.type), bound);
    const int64_t zero = std::clamp<int64_t>(tensor.quantization.zeroPoint(), low, high);
    for (size_t at = 0; at < bytes.size(); at += size) {
      const int64_t value = low + random.below(high - low + 1);
      storeInteger(tensor.type, &bytes[at], moderate ? zero + ((value - zero) / 4) : value);
    }
  }
  return bytes;
}

}  // namespace lateen
