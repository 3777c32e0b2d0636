#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/integers.h"
#include "weights/encoder.h"

// docs/hardware-u85.md has the format.
namespace lateen {
namespace {

constexpr int64_t kFastHeaderBytes = 32;
constexpr int kMostMagnitude = 255;

}  // namespace

FastWeightCode::FastWeightCode(std::span<const int16_t> weights, bool mayUsePalette) {
  std::array<bool, (2 * kMostMagnitude) + 1> occurs{};
  occurs[kMostMagnitude] = true;
  for (const int16_t weight : weights) occurs[weight + kMostMagnitude] = true;
  for (int value = -kMostMagnitude; value <= kMostMagnitude; ++value) {
    if (occurs[value + kMostMagnitude]) palette_.push_back(static_cast<int16_t>(value));
  }
  if (mayUsePalette && palette_.size() <= 16) {
    bits_ = palette_.size() <= 4 ? 2 : 4;
    return;
  }
  offset_ = std::max(0, INT8_MIN - palette_.front()) + std::min(0, INT8_MAX - palette_.back());
  if (palette_.back() - palette_.front() <= UINT8_MAX) bits_ = 8;
  palette_.clear();
}

int64_t FastWeightCode::streamBytes(int64_t count) const {
  return kFastHeaderBytes + roundUp(divideUp(count * bits_, 8), kFastHeaderBytes);
}

Bytes FastWeightCode::encode(std::span<const int16_t> weights) const {
  Bytes stream(static_cast<size_t>(streamBytes(std::ssize(weights))));
  if (bits_ == 8) {
    stream[0] = 1;
    stream[13] = static_cast<uint8_t>(offset_);
    std::ranges::transform(weights, stream.begin() + kFastHeaderBytes,
                           [&](int16_t weight) { return static_cast<uint8_t>(weight + offset_); });
    return stream;
  }
  stream[0] = bits_ == 2 ? 2 : 0;
  const auto put = [&](size_t position, unsigned value) {
    for (value <<= position % 8; value != 0; value >>= 8U, position += 8) stream[position / 8] |= value;
  };
  std::array<uint8_t, (2 * kMostMagnitude) + 1> codes{};
  for (size_t code = 0; code < palette_.size(); ++code) {
    codes[palette_[code] + kMostMagnitude] = static_cast<uint8_t>(code);
    put(112 + (9 * code), (2 * std::abs(palette_[code])) + (palette_[code] < 0 ? 1 : 0));
  }
  for (size_t index = 0; index < weights.size(); ++index) {
    put((8 * kFastHeaderBytes) + (index * bits_), codes[weights[index] + kMostMagnitude]);
  }
  return stream;
}

}  // namespace lateen
