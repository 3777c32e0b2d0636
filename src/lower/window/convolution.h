#pragma once

#include "lower/builder.h"
#include "lower/window/layer.h"

namespace lateen {

// Adds a convolution whose weights may have fewer inputs than the input has channels: the channels then form groups,
// each with its share of the outputs. A depthwise convolution with any multiplier has groups of one.
void addGroupedConvolution(Builder& builder, Layer layer);

}  // namespace lateen
