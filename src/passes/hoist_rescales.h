#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Moves a TOSA RESCALE that narrows its input above the reshapes and transposes before it, next to the operator whose
// sums it scales, which can then apply it.
//
//   RESCALE(RESHAPE(MATMUL(a, b)))   becomes   RESHAPE(RESCALE(MATMUL(a, b)))
void hoistRescales(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
