#pragma once

#include <optional>

#include "lower/builder.h"
#include "lower/window/layer.h"

namespace lateen {

// Views a layer's operands in another shape where that fills the MAC array better or saves kernels. A 3x3 convolution
// of stride 2 over 224x224x3, for one, becomes a 3x2 convolution of stride 2x1 over 224x112x6. It may add a copy of the
// input, but leaves the layer itself to the caller.
Layer withCheapestShape(Builder& builder, Layer layer);

}  // namespace lateen
