#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"
#include "lower/rule.h"

// Matrix products that a convolution can't do. Both can fail kProductOperands and layerRules().
namespace lateen {

inline constexpr int32_t kLongestComputedRow = 32768;

inline constexpr Rule kProductOperands{
    "product-operands",
    "Two computed matrices have 8 bits, one scale each and rows of at most 32768 elements. With int16, one is "
    "constant, and if it has 16 bits too, its rows have about 1000 elements at most. Ethos-U85 takes any two int16 "
    "matrices.",
    "Quantise this part of the model to int8."};

// Sets output[n][m] to the sum over k of rows[n][k] * columns[m][k], less the zero points, plus bias[m] unless that is
// empty, under the prototype's scale, rounding and clamp.
void addComputedProduct(Builder& builder, const Kernel& prototype, const Value& rows, const Value& columns,
                        const std::vector<int64_t>& bias, const Value& output);

// The same for a batch of int16 matrices `rows`, each with its own constant `columns` of 16 bits, and no bias. The
// scale has a 15-bit multiplier and rounds naturally.
void addWideConstantProduct(Builder& builder, Scale scale, const std::vector<Value>& rows,
                            const std::vector<Value>& columns, const Value& output);

}  // namespace lateen
