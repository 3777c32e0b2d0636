#include "lower/tosa/families.h"
#include "lower/tosa/operands.h"
#include "lower/window/extreme.h"
#include "lower/window/sliding.h"
#include "lower/window/sum.h"

namespace lateen::tosa {
namespace {

int reducedAxis(const Builder& builder, const Operator& op) {
  return static_cast<int>(builder.tensor(op.inputs[1]).integers().front());
}

std::vector<bool> reducedAxes(const Builder& builder, const Operator& op) {
  std::vector<bool> reduced(builder.tensor(op.inputs[0]).shape.size());
  reduced[reducedAxis(builder, op)] = true;
  return reduced;
}

// The two halves meet elementwise until at most `longest` elements are left. They may share the middle one.
Value halved(Builder& builder, KernelKind kind, Value value, int axis, int32_t longest) {
  while (value.shape[axis] > longest) {
    const int32_t half = (value.shape[axis] + 1) / 2;
    value = pointwise::compute(builder, elementwiseKernel(kind), value.sliced(axis, 0, half),
                               value.sliced(axis, value.shape[axis] - half, half), value.type);
  }
  return value;
}

// Pools read neither 32 bits nor more than kMaxExtent elements.
void lowerExtreme(Builder& builder, const Operator& op) {
  const bool isMax = op.kind == OpKind::TosaReduceMax;
  const Tensor& output = builder.tensor(op.outputs[0]);
  const KernelKind kind = isMax ? KernelKind::Max : KernelKind::Min;
  const int axis = reducedAxis(builder, op);
  const auto narrowExtreme = [&](const Value& input) {
    const Value shortened = halved(builder, kind, input.withZeroPoint(0), axis, kMaxExtent);
    const Value found =
        extremeOver(builder, isMax ? Extreme::Greatest : Extreme::Least, shortened, reducedAxes(builder, op));
    return builder.reshape(found, output.shape).withZeroPoint(input.zeroPoint);
  };
  if (output.type != DataType::Int32) {
    return builder.define(op.outputs[0], narrowExtreme(numberOf(builder, op.inputs[0])).as(output.type));
  }
  if (const std::optional<Widened> widened = widenedFrom(builder, op.inputs[0]); widened && widened->onlySubtracts()) {
    return defineFitting(builder, op, pointwise::widen(builder, narrowExtreme(widened->source)));
  }
  builder.define(op.outputs[0], halved(builder, kind, builder.value(op.inputs[0]), axis, 1));
}

// An axis that is too long for one kernel is summed in parts.
void lowerSum(Builder& builder, const Operator& op) {
  const int axis = reducedAxis(builder, op);
  const Value input = builder.value(op.inputs[0]);
  const Shape& shape = builder.tensor(op.outputs[0]).shape;
  std::optional<Wide> total;
  for (int32_t first = 0; first < input.shape[axis]; first += kMaxExtent) {
    const Wide part(builder, builder.temporary(DataType::Int32, shape));
    addSum(builder, {}, input.sliced(axis, first, std::min(input.shape[axis] - first, kMaxExtent)),
           reducedAxes(builder, op), part.value());
    total = total ? *total + part : part;
  }
  if (total) defineFitting(builder, op, *total);
}

}  // namespace

std::vector<Lowering> reductionLowerings() {
  const std::vector<const Rule*> rules = layerRules({&kReductionSize});
  return {{OpKind::TosaReduceMax, "TOSA REDUCE_MAX, REDUCE_ANY", lowerExtreme, rules, "Also int32."},
          {OpKind::TosaReduceMin, "TOSA REDUCE_MIN, REDUCE_ALL", lowerExtreme, rules, "Also int32."},
          {OpKind::TosaReduceSum, "TOSA REDUCE_SUM", lowerSum, rules, ""}};
}

}  // namespace lateen::tosa
