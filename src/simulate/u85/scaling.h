#pragma once

#include <algorithm>
#include <cstdint>

#include "simulate/u85/step.h"

namespace lateen::u85::sim {

// What to add to a product before it is shifted down, by its sign.
struct RoundingOffsets {
  int64_t positive = 0;
  int64_t negative = 0;
};

// A Scaling, made ready for many values.
class Scaler {
 public:
  explicit Scaler(const Scaling& scaling) : multiplier_(scaling.multiplier), shift_(scaling.shift) {
    const int64_t half = shift_ == 0 ? 0 : int64_t{1} << (shift_ - 1);
    const int64_t second = shift_ > 31 - scaling.doubleRoundShift ? int64_t{1} << (30 - scaling.doubleRoundShift) : 0;
    const int64_t tie = shift_ == 0 ? 0 : 1;
    switch (scaling.rounding) {
      case RoundingMode::Double: offsets_ = {half + second, half - second}; break;
      case RoundingMode::Natural: offsets_ = {half, half}; break;
      case RoundingMode::DoubleAsymmetric: offsets_ = {half + second, half + second}; break;
      case RoundingMode::Symmetric: offsets_ = {half, half - tie}; break;
      case RoundingMode::TowardZero: offsets_ = {0, half - tie + half}; break;
      case RoundingMode::Down: break;
    }
  }

  // Saturates far beyond 48 bits.
  int64_t operator()(int64_t value) const {
    const int64_t offset = value < 0 ? offsets_.negative : offsets_.positive;
    if (value == static_cast<int32_t>(value)) return ((value * multiplier_) + offset) >> shift_;
    constexpr __int128 kLimit = int64_t{1} << 62;
    return static_cast<int64_t>(std::clamp(((__int128{value} * multiplier_) + offset) >> shift_, -kLimit, kLimit));
  }

 private:
  int64_t multiplier_;
  int32_t shift_;
  RoundingOffsets offsets_;
};

}  // namespace lateen::u85::sim
