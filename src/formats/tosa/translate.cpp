#include "formats/tosa/translate.h"

namespace lateen::tosa {

void translate(const Node& node, Graph& graph, Operator& op) {
  Operands operands(node, graph, op);
  try {
    const bool isKnown = translateWindow(operands) || translateElementwise(operands) || translateMovement(operands);
    expect(isKnown, Cause::Operator, "the NPU has no {}", op.typeName);
  } catch (Refusal& refusal) {
    op.attributes = std::move(refusal.reason);
  }
}

}  // namespace lateen::tosa
