#pragma once

#include "lower/tosa/operands.h"

// Two's complement arithmetic from kernels that saturate, and shift right only to the nearest.
namespace lateen::tosa {

// By 0 to 31 bits.
Wide floorShift(const Wide& value, const Wide& bits);

// The low 32 bits of the product.
Wide wrappingProduct(Builder& builder, const Wide& a, const Wide& b);

// AND, OR or XOR of two values of one type, which broadcast to `shape`.
Value bitwise(Builder& builder, OpKind kind, const Value& a, const Value& b, const Shape& shape);

}  // namespace lateen::tosa
