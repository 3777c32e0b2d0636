#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace lateen {

// Sentences on whatever the application or a CPU operator would see differently in the compiled model.
// Throws InputError if the inputs and outputs differ so much that the two are not the same model.
std::vector<std::string> interfaceChanges(const Model& original, const Model& compiled);

}  // namespace lateen
