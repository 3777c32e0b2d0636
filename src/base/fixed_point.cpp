#include "base/fixed_point.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lateen {

QuantizedMultiplier quantizeMultiplier(double factor) {
  constexpr int64_t kOne = int64_t{1} << 31;
  if (factor == 0 || !std::isfinite(factor)) return {};
  int exponent = 0;
  int64_t multiplier = std::llround(std::frexp(factor, &exponent) * kOne);
  if (multiplier == kOne) {
    multiplier /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  return {static_cast<int32_t>(multiplier), exponent};
}

int32_t roundingDoublingHighMul(int32_t a, int32_t b) {
  const int64_t rounded = (int64_t{a} * b + (1 << 30)) >> 31;
  return static_cast<int32_t>(std::min<int64_t>(rounded, std::numeric_limits<int32_t>::max()));
}

int32_t roundingShiftRight(int32_t value, int exponent) {
  if (exponent <= 0) return value;
  exponent = std::min(exponent, 62);
  return static_cast<int32_t>((value + (int64_t{1} << (exponent - 1)) - (value < 0 ? 1 : 0)) >> exponent);
}

int32_t rescale(int32_t value, QuantizedMultiplier factor) {
  const auto raised = static_cast<int32_t>(static_cast<uint64_t>(value) << std::clamp(factor.shift, 0, 63));
  return roundingShiftRight(roundingDoublingHighMul(raised, factor.multiplier), -factor.shift);
}

int32_t rescaleWide(int64_t value, QuantizedMultiplier factor) {
  const int64_t multiplier = std::min<int64_t>((int64_t{factor.multiplier} + (1 << 15)) >> 16, 0x7FFF);
  const int shift = std::clamp(15 - factor.shift, 1, 62);
  const uint64_t sum = static_cast<uint64_t>(value) * static_cast<uint64_t>(multiplier) + (uint64_t{1} << (shift - 1));
  return static_cast<int32_t>(static_cast<int64_t>(sum) >> shift);
}

}  // namespace lateen
