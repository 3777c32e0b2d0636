#pragma once

#include <vector>

#include "graph/graph.h"

namespace lateen {

// Writes `source` with `main` in place of its first subgraph.
//
// An operator with a valid `source` is that operator of the file, with the operands that `main` gives it; one without
// is a new custom operator. Tensors that nothing uses are left out. `arenaOffsets` has each tensor's place in the
// arena, or -1, and becomes the OfflineMemoryAllocation metadata. Other subgraphs, metadata and signatures are kept.
Bytes writeTflite(const Model& source, const Graph& main, const IdVector<TensorId, int32_t>& arenaOffsets);

}  // namespace lateen
