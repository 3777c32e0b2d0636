#pragma once

#include "lower/pointwise/arithmetic.h"
#include "lower/rule.h"

// Division by a computed value. The runtimes refuse a divisor of zero; here it counts as one.
namespace lateen::pointwise {

inline constexpr Rule kExactQuotient{
    "exact-quotient",
    "Under --exact, an 8-bit DIV never makes TFLite shift by more than 31 bits, which C++ leaves undefined.",
    "Leave out --exact: the NPU rounds those small quotients rightly, where a CPU may give anything."};

// DIV, FLOOR_DIV or FLOOR_MOD. The NPU must have Divide.
Wide divideWords(OpKind kind, const Wide& dividend, const Wide& divisor);

// TFLite's DIV of 8-bit operands.
void lowerQuantisedDivision(Builder& builder, const Operator& op);

}  // namespace lateen::pointwise
