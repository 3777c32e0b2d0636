// CONCATENATION and PACK. Their copies mostly vanish later, when the producers write in place.

#include <algorithm>
#include <cmath>

#include "lower/movement/operands.h"

namespace lateen::movement {
namespace {

constexpr Rule kNoActivation{"no-fused-activation", "There is no fused activation.",
                             "Apply the activation as an operator of its own."};

// TFLite rescales 8-bit inputs in single precision. It copies wider ones as they are, whatever their scales.
Kernel rescalingCopy(const Tensor& input, const Tensor& output) {
  const Quantization& from = input.quantization;
  const Quantization& to = output.quantization;
  const bool same = from.scale() == to.scale() && from.zeroPoint() == to.zeroPoint();
  const bool isByte = input.type == DataType::Int8 || input.type == DataType::UInt8;
  if (same || !isByte || !from.perTensor() || !to.perTensor()) return {};
  const float factor = from.scale() * (1.0F / to.scale());
  const float bias = static_cast<float>(-int64_t{from.zeroPoint()}) * factor;
  require(std::isfinite(factor * 256) && std::isfinite(bias), kWellFormed, "the scales are {} and {}", from.scale(),
          to.scale());
  const auto lowest = static_cast<float>(minValue(input.type));
  Bytes table(256);
  for (size_t i = 0; i < table.size(); ++i) {
    const float value =
        std::round(((lowest + static_cast<float>(i)) * factor) + bias) + static_cast<float>(to.zeroPoint());
    table[i] = static_cast<uint8_t>(static_cast<int32_t>(std::clamp(value, lowest, lowest + 255)));
  }
  return {.activation = ActivationKind::Table, .table = SharedBytes(std::move(table))};
}

void join(Builder& builder, const Operator& op, const std::vector<Value>& parts, int axis) {
  const Tensor& output = builder.tensor(op.outputs[0]);
  int64_t extent = 0;
  for (const Value& part : parts) {
    Shape expected = output.shape;
    if (part.rank() == output.rank()) expected[axis] = part.shape[axis];
    require(part.shape == expected && part.type == output.type, kWellFormed, "{} {} is joined into {} {}",
            toString(part.type), toString(part.shape), toString(output.type), toString(output.shape));
    extent += part.shape[axis];
  }
  require(extent == output.shape[axis], kWellFormed, "the parts cover {} of {}", extent, output.shape[axis]);

  const Value whole = builder.resultLike(op.outputs[0], *std::ranges::max_element(parts, {}, &Value::elements));
  int32_t begin = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Value place = whole.sliced(axis, begin, parts[i].shape[axis]);
    const Kernel copy = op.kind == OpKind::Pack ? Kernel{} : rescalingCopy(builder.tensor(op.inputs[i]), output);
    if (copy.table.empty()) {
      builder.copy(parts[i], place);
    } else {
      builder.elementwise(copy, parts[i], std::nullopt, place);
    }
    begin += parts[i].shape[axis];
  }
}

void lowerJoin(Builder& builder, const Operator& op) {
  requireOperands(op, std::max<size_t>(1, op.inputs.size()));
  require(op.activation == Activation::None, kNoActivation, "it has one");
  const int axis = axisWithin(op.get<AxisAttributes>().axis, builder.tensor(op.outputs[0]).rank());
  std::vector<Value> parts;
  for (const TensorId input : op.inputs) {
    Value part = builder.value(input);
    if (op.kind == OpKind::Pack) {
      Shape shape = part.shape;
      shape.insert(shape.begin() + axisWithin(axis, part.rank() + 1), 1);
      part = builder.reshape(part, shape);
    }
    parts.push_back(std::move(part));
  }
  join(builder, op, parts, axis);
}

}  // namespace

std::vector<Lowering> joinLowerings() {
  const std::vector<const Rule*> rules{&kWellFormed, &kNoActivation};
  return {
      {OpKind::Concatenation, "CONCATENATION", lowerJoin, rules,
       "Producers write in place where they can. 8-bit inputs of another quantisation are rescaled."},
      {OpKind::Pack, "PACK", lowerJoin, rules, "Producers write in place where they can."},
  };
}

}  // namespace lateen::movement
