#pragma once

#include "lower/builder.h"
#include "lower/window/sampling.h"

// Bilinear interpolation of an image's stored values, rounded once, with ties away from zero.
namespace lateen {

// Whether addInterpolation() can keep its sums within 32 bits.
bool canInterpolate(DataType type, const Sampling& rows, const Sampling& columns);
// It can fail layerRules().
void addInterpolation(Builder& builder, const Value& input, const Sampling& rows, const Sampling& columns,
                      const Value& output);
// The same, with the prototype's scale and rounding and the output's zero point in place of the division by the units.
void addScaledInterpolation(Builder& builder, const Kernel& prototype, const Value& input, const Sampling& rows,
                            const Sampling& columns, const Value& output);

}  // namespace lateen
