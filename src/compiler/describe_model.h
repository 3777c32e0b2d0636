#pragma once

#include "graph/graph.h"
#include "lower/lower_graph.h"
#include "report/report.h"

namespace lateen {

// Fills in the report's tensors and operators: what they are, where each runs and why.
void describeModel(const Graph& source, const Graph& simplified, const Lowered& lowered, Report& report);

}  // namespace lateen
