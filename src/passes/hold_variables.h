#pragma once

#include "graph/graph.h"
#include "passes/rewriting.h"

namespace lateen {

// The main graph, with each resource variable that only it uses turned into a variable tensor, which the NPU can reach:
//
//   h = VAR_HANDLE, x = READ_VARIABLE h, ASSIGN_VARIABLE h y   ->   x = READ_VARIABLE v, ASSIGN_VARIABLE v y
//
// The runtime fills `v`, a run of int8, with its zero point. That takes the place of CALL_ONCE for an initial value of
// equal bytes. With `masks`, any other initial value becomes both operators' last operand, and `v` holds the variable's
// exclusive or with it.
Graph holdVariables(const Model& model, bool masks, PinnedTypes pinned);

}  // namespace lateen
