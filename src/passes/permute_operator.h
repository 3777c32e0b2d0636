#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Whether the operator can work on operands whose axes are in any other order. Its values then all have one rank.
bool worksInAnyAxisOrder(const Graph& graph, const Operator& op);

// Adapts the options and constants of such an operator to values that are transposed by `order`. Replacing the values
// is left to the caller.
void permuteParameters(Graph& graph, Operator& op, const Permutation& order);

}  // namespace lateen
