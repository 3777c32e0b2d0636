#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "simulate/u85/arithmetic.h"
#include "simulate/u85/scaling.h"

namespace lateen::u85::sim {

// Turns an operation's results into the values that are stored: bias, scale, zero point, clamp and table.
class OutputStage {
 public:
  OutputStage(const Operation& operation, ByteSpan records, ByteSpan table);

  // Of whole pixels.
  void finish(std::span<int64_t> results, Doubt& doubt) const;

 private:
  struct Channel {
    int64_t bias = 0;
    Scaler scale;
  };

  [[nodiscard]] int64_t lookUp(int64_t value, Doubt& doubt) const;
  // base * 2^fractionBits + slope * fraction, in a table of 512 such pairs with 0 in its middle.
  [[nodiscard]] int64_t interpolate(int64_t value, int fractionBits) const;

  const Operation& operation_;
  std::vector<Channel> channels_;  // one for all, with a global scale
  ByteSpan table_;
};

}  // namespace lateen::u85::sim
