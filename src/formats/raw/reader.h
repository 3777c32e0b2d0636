#pragma once

#include "graph/graph.h"

namespace lateen {

bool isRawOutput(ByteSpan file);

// Any compiler's `.npz`, as a model of one `ethos-u` operator. The file has no types or names, so the model gets its
// inputs and outputs from `original`, and has none without it.
Model readRaw(const SharedBytes& file, const Graph* original);

}  // namespace lateen
