#pragma once

#include "graph/graph.h"

namespace lateen {

// Removes the operators that neither have side effects nor contribute to an output.
void removeDeadOperators(Graph& graph);

}  // namespace lateen
