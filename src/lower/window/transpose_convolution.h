#pragma once

#include "lower/builder.h"
#include "lower/window/layer.h"

namespace lateen {

// Here the window slides over the output: tap t of input i adds to position i * stride + t - padding, where the
// padding is less than the window. It can fail layerRules().
void addTransposedConvolution(Builder& builder, Layer layer);

}  // namespace lateen
