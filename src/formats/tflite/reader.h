#pragma once

#include "graph/graph.h"

namespace lateen {

// Throws InputError unless the file is a whole, consistent TFLite model.
Model readTflite(const SharedBytes& file);

}  // namespace lateen
