#pragma once

#include <vector>

#include "lower/builder.h"

namespace lateen {

enum class Extreme : uint8_t { Least, Greatest };

// The two halves of the axis meet elementwise until at most `longest` elements are left. They may share the middle one.
Value halvedAlong(Builder& builder, Extreme extreme, Value value, int axis, int32_t longest);

// The least or greatest stored value of 8 to 32 bits over the axes that `reduced` flags, which keep an extent of 1.
// It can fail kReductionSize and layerRules().
Value extremeOver(Builder& builder, Extreme extreme, const Value& input, const std::vector<bool>& reduced);

// Writes the first index along `axis` that holds it, to a dense output of int32 or int64. It can fail the same rules.
void addIndexOfExtreme(Builder& builder, Extreme extreme, const Value& input, int axis, const Value& output);

}  // namespace lateen
