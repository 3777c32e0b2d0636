#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Finds the regions of operators that work in any order of axes, and gives each the order that leaves the fewest
// elements to transpose at its edges. mergeRearrangements() then removes the transposes that cancel.
//
//   TRANSPOSE(ADD(TRANSPOSE(a, p), TRANSPOSE(b, p)), inverse of p)   becomes   ADD(a, b)
void chooseAxisOrder(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
