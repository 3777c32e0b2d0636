#pragma once

#include "base/random.h"
#include "graph/graph.h"

namespace lateen {

void fillWithNoise(std::span<uint8_t> bytes, Random& random);

// Values for a tensor. Moderate ones stay within a quarter of the range around the zero point, where less saturates.
// A float tensor covers the range that the graph quantises it to, or else -1 to 1.
Bytes randomValues(const Graph& graph, TensorId tensor, bool moderate, Random& random);

}  // namespace lateen
