#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace lateen {

Graph graphFromText(std::string_view text);

// Simplifies the graph, and demands that the result is valid and computes the same from random inputs.
Graph checkedSimplify(std::string_view text, const std::vector<std::string>& pinnedTypes = {});

// "PAD CONV_2D"
std::string operatorList(const Graph& graph);

}  // namespace lateen
