#pragma once

#include "passes/rewriting.h"

namespace lateen {

// TOSA's GATHER takes three axes, so exporters flatten the value around it, which copies one that is transposed. This
// lets it gather from the value as it was.
//
//   RESHAPE(GATHER(RESHAPE(x:2x24x784, 1x2x18816), [1], axis=1))   becomes   RESHAPE(GATHER(x, [1], axis=0))
void unflattenGathers(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
