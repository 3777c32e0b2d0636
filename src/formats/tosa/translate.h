#pragma once

#include "formats/tosa/operands.h"

namespace lateen::tosa {

// Gives `op`, which has the node's operands, its kind and attributes. It may add constants to the graph.
void translate(const Node& node, Graph& graph, Operator& op);

// Each is false for an operator of another family.
bool translateWindow(Operands& operands);
bool translateElementwise(Operands& operands);
bool translateMovement(Operands& operands);

}  // namespace lateen::tosa
