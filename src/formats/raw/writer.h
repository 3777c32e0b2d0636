#pragma once

#include "graph/graph.h"

namespace lateen {

// Where an application finds what the command stream addresses.
struct RawLayout {
  int64_t arenaBytes = 0;
  int64_t cacheBytes = 0;
  bool separateIoRegions = false;
};

// Vela's `.npz` for runtimes other than TFLite Micro. The graph is one `ethos-u` operator.
Bytes writeRaw(const Graph& graph, const IdVector<TensorId, int32_t>& offsets, const RawLayout& layout);

}  // namespace lateen
