#pragma once

#include "graph/graph.h"

namespace lateen {

// Reads a model by its contents, whatever its file is called. For another kind of file, the InputError says what it
// appears to be and how to get a model from it.
Model readModel(const SharedBytes& file);

}  // namespace lateen
