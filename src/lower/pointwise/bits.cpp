#include "lower/pointwise/bits.h"

#include <algorithm>

namespace lateen::pointwise {
namespace {

constexpr int kDigitBits = 16;

Wide lowDigit(const Wide& value) { return value & value.constant(UINT16_MAX); }

Wide upperDigits(const Wide& value) {
  return value.apply(elementwiseKernel(KernelKind::ShiftRight, {}, Rounding::Truncate), value.constant(kDigitBits));
}

Wide raisedByDigit(const Wide& value) {
  return value.apply({.kind = KernelKind::ShiftLeft, .wraps = true}, value.constant(kDigitBits));
}

}  // namespace

// Flipping an operand's top bit flips the result's, so `b` can be given the sign with which nothing overflows.
Wide wrappingSum(const Wide& a, const Wide& b) {
  const Wide flip = ((a ^ b) & a.constant(INT32_MIN)) ^ a.constant(INT32_MIN);
  return (a + (b ^ flip)) ^ flip;
}

Wide wrappingDifference(const Wide& a, const Wide& b) {
  const Wide flip = (a ^ b) & a.constant(INT32_MIN);
  return (a - (b ^ flip)) ^ flip;
}

Long Long::operator+(const Long& other) const {
  const Wide lows = low + other.low;
  return {upperDigits(lows) + high + other.high, lowDigit(lows)};
}

Wide Long::lowWord() const { return raisedByDigit(high) | low; }

Long loadLong(Builder& builder, const Value& value) {
  const Value words = value.withZeroPoint(0).inPiecesOf(DataType::Int32);
  const Wide first(builder, builder.withAdjacentChannels(words.at(value.rank(), 0)));
  if (byteSize(value.type) == 4) return {upperDigits(first), lowDigit(first)};
  return {raisedByDigit({builder, words.at(value.rank(), 1)}) | lowDigit(upperDigits(first)), lowDigit(first)};
}

void storeLong(Builder& builder, const Long& number, const Value& output) {
  const Value words = output.inPiecesOf(DataType::Int32);
  builder.copy(number.lowWord().value().broadcastTo(output.shape), words.at(output.rank(), 0));
  builder.copy(upperDigits(number.high).value().broadcastTo(output.shape), words.at(output.rank(), 1));
}

bool canRescaleLong(std::span<const Scale> scales) {
  return std::ranges::all_of(scales, [](const Scale& scale) {
    return scale.multiplier <= INT16_MAX && scale.shift >= 2 && scale.shift <= 62;
  });
}

// Long multiplication gives three digits. Each is shifted on its own: only one holds the bit that decides the rounding.
void rescaleLong(Builder& builder, Kernel prototype, const Long& number, std::span<const Scale> scales,
                 const Value& output) {
  const auto ofScales = [&](const auto& function) {
    std::vector<int64_t> elements;
    for (const Scale& scale : scales) elements.push_back(function(scale));
    return Wide(builder, builder.constant(DataType::Int32, {static_cast<int32_t>(scales.size())}, elements));
  };
  const auto placed = [&](const Wide& digit, int position) {
    const Wide factors = ofScales([&](Scale scale) { return int64_t{1} << std::max(position - scale.shift, 0); });
    return digit.times(factors).shiftedRight(
        ofScales([&](Scale scale) { return std::clamp(scale.shift - position, 0, 31); }));
  };
  const Wide multipliers = ofScales([](Scale scale) { return scale.multiplier; });
  const Wide first = number.low.times(multipliers);
  const Wide second = lowDigit(number.high).times(multipliers) + upperDigits(first);
  const Wide third = upperDigits(number.high).times(multipliers) + upperDigits(second);
  const Wide lower = placed(lowDigit(first), 0) + placed(lowDigit(second), kDigitBits);
  prototype.kind = KernelKind::Add;
  prototype.scale = {};
  builder.elementwise(prototype, lower.value(), placed(third, 2 * kDigitBits).value(), output);
}

}  // namespace lateen::pointwise
