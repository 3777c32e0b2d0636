#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace lateen::reference {

inline constexpr int32_t kChainEntries = 256;

// Elementwise operators whose results depend on one value alone. Their other operands are uniform constants or tables.
struct Chain {
  TensorId root;
  std::vector<const Operator*> operators;  // last first
};

// The last operator's results for kChainEntries values of the root, from `lowest` up to the end of its type at most.
std::optional<Bytes> tabulateChain(const Graph& graph, const Chain& chain, int64_t lowest);

}  // namespace lateen::reference
