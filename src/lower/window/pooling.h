#pragma once

#include "lower/builder.h"
#include "lower/window/layer.h"

namespace lateen {

// Both take windows of any size and stride, each of which covers some of the input. They work on the stored values,
// whatever the zero points. They can fail layerRules(), and the average kReductionSize.
void addExtremePool(Builder& builder, Layer layer);  // of the layer's kind; a MinPool is unpadded
// Divides by the number of real elements, with ties away from zero.
void addAveragePool(Builder& builder, Layer layer);

}  // namespace lateen
