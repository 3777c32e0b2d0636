#pragma once

#include "graph/graph.h"

namespace lateen {

// Throws InputError unless later stages can rely on all of this: indices are in range, operators have the operands
// that their kind needs and come after those that feed them, sizes are within graph/limits.h, constants fill their
// shapes, and quantisation parameters are finite and fit their tensors.
void validateGraph(const Graph& graph);

// Each subgraph as above, and the calls between them.
void validateModel(const Model& model);

}  // namespace lateen
