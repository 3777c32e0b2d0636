// Comparisons, logic and selection. A bool is a byte of 0 or 1.

#include "lower/pointwise/arithmetic.h"
#include "lower/pointwise/families.h"
#include "lower/pointwise/operands.h"
#include "lower/pointwise/tables.h"
#include "reference/interpreter.h"

namespace lateen::pointwise {
namespace {

constexpr Rule kComparisonTypesRule{
    "comparison-types",
    "The inputs are both int32, or both int8 or uint8 with scales below 1.",
    "Quantise the compared tensors to int8.",
};

// TFLite compares real values with this many fractional bits.
constexpr int kComparedBits = 8;

void requireBool(const Tensor& tensor) {
  require(tensor.type == DataType::Bool, kTypesRule, "'{}' is {}, not bool", tensor.name, toString(tensor.type));
}

Value boolOperand(Builder& builder, TensorId id) {
  requireBool(builder.tensor(id));
  return builder.value(id).as(DataType::Int8).withZeroPoint(0);
}

void defineBool(Builder& builder, const Operator& op, const Value& bytes) {
  requireBool(builder.tensor(op.outputs[0]));
  defineOutput(builder, op, bytes.as(DataType::Bool));
}

Value negation(Builder& builder, const Value& truth) {
  return compute(builder, elementwiseKernel(KernelKind::Sub), scalarLike(builder, truth, 1), truth, truth.type);
}

Value comparedValue(Builder& builder, TensorId id) {
  const Wide value = widen(builder, builder.value(id));
  Value scaled = builder.temporary(DataType::Int32, value.value().shape);
  rescaleInto(builder, quantizeMultiplier(scaleOf(builder.tensor(id))),
              value.shiftedLeft(value.constant(kComparedBits)).value(), scaled);
  return scaled;
}

bool tryComparisonTable(Builder& builder, const Operator& op) {
  const auto isScalar = [&](TensorId id) {
    return builder.tensor(id).isConstant() && builder.tensor(id).elements() == 1;
  };
  if (isScalar(op.inputs[0]) == isScalar(op.inputs[1])) return false;
  const std::optional<Bytes> results = reference::tabulate(builder.graph(), op);
  const Value varying = builder.value(op.inputs[isScalar(op.inputs[0]) ? 1 : 0]);
  if (results) defineBool(builder, op, lookUpBytes(builder, varying, *results, DataType::Int8));
  return results.has_value();
}

void lowerComparison(Builder& builder, const Operator& op) {
  requireOperands(builder, op, 2);
  const Tensor& first = builder.tensor(op.inputs[0]);
  const Tensor& second = builder.tensor(op.inputs[1]);
  requireOneType(first, second);
  requireBool(builder.tensor(op.outputs[0]));
  Value a = builder.value(op.inputs[0]);
  Value b = builder.value(op.inputs[1]);
  if (first.type == DataType::Int32) {
    a.zeroPoint = b.zeroPoint = 0;
  } else {
    require(first.type == DataType::Int8 || first.type == DataType::UInt8, kComparisonTypesRule, "they are {}",
            toString(first.type));
    for (const Tensor* tensor : {&first, &second}) {
      requireQuantised(*tensor);
      require(scaleOf(*tensor) < 1, kComparisonTypesRule, "the scale of '{}' is {}", tensor->name, scaleOf(*tensor));
    }
    if (tryComparisonTable(builder, op)) return;
    // One scale that keeps neighbouring values well apart changes no comparison.
    if (scaleOf(first) != scaleOf(second) || scaleOf(first) * (1 << kComparedBits) < 2) {
      a = comparedValue(builder, op.inputs[0]);
      b = comparedValue(builder, op.inputs[1]);
    }
  }

  // Saturation keeps the difference's sign.
  if (op.kind == OpKind::Less || op.kind == OpKind::LessEqual) std::swap(a, b);
  Kernel difference = elementwiseKernel(KernelKind::Sub);
  if (op.kind == OpKind::Equal || op.kind == OpKind::NotEqual) {
    Bytes table(256, op.kind == OpKind::Equal ? 0 : 1);
    table[128] ^= 1U;
    difference = withByteTable(difference, std::move(table));
  } else {
    difference = clamped(difference, 0, 1);
  }
  const bool allowsEqual = op.kind == OpKind::GreaterEqual || op.kind == OpKind::LessEqual;
  defineBool(builder, op, compute(builder, difference, a, b, DataType::Int8, allowsEqual ? 1 : 0));
}

void lowerLogical(Builder& builder, const Operator& op) {
  requireOperands(builder, op, op.kind == OpKind::LogicalNot ? 1 : 2);
  const Value first = boolOperand(builder, op.inputs[0]);
  if (op.kind == OpKind::LogicalNot) return defineBool(builder, op, negation(builder, first));
  const Kernel kernel = elementwiseKernel(op.kind == OpKind::LogicalAnd ? KernelKind::Min : KernelKind::Max);
  defineBool(builder, op, compute(builder, kernel, first, boolOperand(builder, op.inputs[1]), DataType::Int8));
}

// Each choice times whether it is taken. TFLite copies the stored integers, whatever their quantisation.
void lowerSelect(Builder& builder, const Operator& op) {
  requireOperands(builder, op, 3);
  const Tensor& output = builder.tensor(op.outputs[0]);
  if (output.type != DataType::Int32) requireNarrow(output);
  const Shape& conditionShape = builder.tensor(op.inputs[0]).shape;
  require(op.kind == OpKind::SelectV2 || conditionShape == output.shape, kOperandsRule,
          "the condition is {}, but the output {}", toString(conditionShape), toString(output.shape));
  Value condition = boolOperand(builder, op.inputs[0]);
  if (byteSize(output.type) == 1) {
    condition = condition.as(output.type);
  } else {
    const Value widened = builder.temporary(output.type, condition.shape);
    rescaleInto(builder, kUnitFactor, condition, widened);
    condition = widened;
  }
  const auto masked = [&](TensorId choice, const Value& isTaken) {
    requireOneType(builder.tensor(choice), output);
    return compute(builder, elementwiseKernel(KernelKind::Mul), builder.value(choice).withZeroPoint(0), isTaken,
                   output.type);
  };
  const Value ifTrue = masked(op.inputs[1], condition);
  const Value ifFalse = masked(op.inputs[2], negation(builder, condition));
  defineOutput(builder, op, compute(builder, elementwiseKernel(KernelKind::Add), ifTrue, ifFalse, output.type));
}

}  // namespace

std::vector<Lowering> logicLowerings() {
  const std::vector<const Rule*> plain{&kOperandsRule, &kTypesRule};
  const std::vector<const Rule*> comparing{&kOperandsRule, &kTypesRule, &kQuantisationRule, &kComparisonTypesRule};
  constexpr std::string_view kComparisonNote = "Also int32; the output is bool.";
  constexpr std::string_view kSelectNote = "Also int32; the condition is bool.";
  return {
      {OpKind::Equal, "EQUAL", lowerComparison, comparing, kComparisonNote},
      {OpKind::NotEqual, "NOT_EQUAL", lowerComparison, comparing, kComparisonNote},
      {OpKind::Greater, "GREATER", lowerComparison, comparing, kComparisonNote},
      {OpKind::GreaterEqual, "GREATER_EQUAL", lowerComparison, comparing, kComparisonNote},
      {OpKind::Less, "LESS", lowerComparison, comparing, kComparisonNote},
      {OpKind::LessEqual, "LESS_EQUAL", lowerComparison, comparing, kComparisonNote},
      {OpKind::LogicalAnd, "LOGICAL_AND", lowerLogical, plain, "bool only."},
      {OpKind::LogicalOr, "LOGICAL_OR", lowerLogical, plain, "bool only."},
      {OpKind::LogicalNot, "LOGICAL_NOT", lowerLogical, plain, "bool only."},
      {OpKind::Select, "SELECT", lowerSelect, plain, kSelectNote},
      {OpKind::SelectV2, "SELECT_V2", lowerSelect, plain, kSelectNote},
  };
}

}  // namespace lateen::pointwise
