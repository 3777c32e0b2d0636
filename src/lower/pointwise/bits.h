#pragma once

#include <span>

#include "lower/pointwise/arithmetic.h"

// Arithmetic beyond 32 saturating bits, for an NPU that has Ability::Wrapping and the bitwise kernels.
namespace lateen::pointwise {

Wide wrappingSum(const Wide& a, const Wide& b);
Wide wrappingDifference(const Wide& a, const Wide& b);

// The 48-bit number high * 2^16 + low, where `low` is from 0 to 65535.
struct Long {
  Wide high;
  Wide low;

  Long operator+(const Long& other) const;
  [[nodiscard]] Wide lowWord() const;
};

// From elements of 32 or 64 bits.
Long loadLong(Builder& builder, const Value& value);
void storeLong(Builder& builder, const Long& number, const Value& output);

// Rounds to the nearest, ties upwards, and then applies the prototype's clamp. There is one scale, or one for each
// index of the last axis, with a multiplier of 15 bits and a shift from 2 to 62.
void rescaleLong(Builder& builder, Kernel prototype, const Long& number, std::span<const Scale> scales,
                 const Value& output);
bool canRescaleLong(std::span<const Scale> scales);

}  // namespace lateen::pointwise
