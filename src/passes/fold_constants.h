#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Computes now whatever does not depend on the model's inputs, unless storing the result would take much more room than
// what it is made from. Readers get the constant, which leaves its producer dead.
//
//   FILL(PACK(STRIDED_SLICE(SHAPE(x)), 118), 0)   becomes   118 zeros
void foldConstants(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
