#pragma once

#include <span>
#include <string>

#include "base/optimisations.h"
#include "graph/graph.h"

namespace lateen {

// Runs the passes. The graph's inputs and outputs stay as they are, and so does every value that it computes. An
// operator that a pass creates or changes is either still valid as its source operator, or one that is meant to lower.
// Operators of the `pinnedTypes`, which are to stay on the CPU, are neither rewritten nor created.
Graph simplify(Graph graph, Optimisations optimisations, std::span<const std::string> pinnedTypes = {});

}  // namespace lateen
