#pragma once

#include "lower/builder.h"

namespace lateen {

// Multiplies each row of `input` by the prototype's weights, which have one tap, and applies its records, rounding,
// clamp and table. The last axis of `input` and of `output` is the channels', and the others hold equally many rows.
// It can fail layerRules().
void addFullyConnected(Builder& builder, const Kernel& prototype, const Value& input, const Value& output);

}  // namespace lateen
