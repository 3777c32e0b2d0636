#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Merges a transpose of a transpose, and a reshape of a reshape. Where the two cancel, readers get the original value.
//
//   TRANSPOSE(TRANSPOSE(x, [0,3,1,2]), [0,2,3,1])   becomes   x
void mergeRearrangements(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
