// Comparisons, SELECT, and casts to bool.

#include "lower/pointwise/tables.h"
#include "lower/tosa/families.h"
#include "lower/tosa/operands.h"
#include "lower/tosa/tables.h"

namespace lateen::tosa {
namespace {

// Saturating to int8 keeps a value's sign, which a table then turns into a bool.
void defineBySign(Builder& builder, const Operator& op, const Value& value, bool ifNegative, bool ifZero,
                  bool ifPositive) {
  Bytes table(128, uint8_t{ifNegative});
  table.push_back(uint8_t{ifZero});
  table.resize(256, uint8_t{ifPositive});
  pointwise::scaleInto(builder, pointwise::withByteTable({}, table), value, outputLike(builder, op, value));
}

void lowerComparison(Builder& builder, const Operator& op) {
  const Wide difference = wideOperand(builder, op, 0) - wideOperand(builder, op, 1);
  defineBySign(builder, op, difference.value(), false, op.kind != OpKind::TosaGreater, op.kind != OpKind::TosaEqual);
}

void lowerToBool(Builder& builder, const Operator& op) {
  defineBySign(builder, op, numberOf(builder, op.inputs[0]), true, false, true);
}

void lowerSelect(Builder& builder, const Operator& op) {
  if (tryChainTable(builder, op)) return;
  const Wide condition = wideOperand(builder, op, 0);
  const Wide chosen = wideOperand(builder, op, 1).times(condition);
  defineFitting(builder, op, chosen + wideOperand(builder, op, 2).times(condition.constant(1) - condition));
}

}  // namespace

std::vector<Lowering> comparisonLowerings() {
  return {
      {OpKind::TosaEqual, "TOSA EQUAL", lowerComparison, {}, ""},
      {OpKind::TosaGreater, "TOSA GREATER", lowerComparison, {}, ""},
      {OpKind::TosaGreaterEqual, "TOSA GREATER_EQUAL", lowerComparison, {}, ""},
      {OpKind::TosaSelect, "TOSA SELECT", lowerSelect, {}, ""},
      {OpKind::TosaToBool, "TOSA CAST to bool", lowerToBool, {}, ""},
  };
}

}  // namespace lateen::tosa
