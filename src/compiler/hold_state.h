#pragma once

#include "graph/graph.h"
#include "kernels/kernel.h"

namespace lateen {

// To TFLite Micro's planner, a variable in the arena dies with the last operator that names it or the scratch tensor,
// and a later CPU kernel's own buffers may go on top of it. This adds an empty NPU stage after such kernels.
void holdStateToTheEnd(KernelGraph& kernels, const Graph& graph);

}  // namespace lateen
