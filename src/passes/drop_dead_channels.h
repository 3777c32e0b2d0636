#pragma once

#include "graph/graph.h"
#include "passes/rewriting.h"

namespace lateen {

// Removes the channels that reach no result, because every convolution that reads them gives them zero weights, as
// training with weight decay often leaves it. They go from the convolution that makes them and from each depthwise,
// pooling or elementwise operator on the way:
//
//   conv to 128 -> depthwise -> conv that uses 30     becomes     conv to 32 -> depthwise -> conv
void dropDeadChannels(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
