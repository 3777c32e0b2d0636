#include "weights/stream_plan.h"

#include <algorithm>
#include <bit>

namespace lateen {

int Alphabet::plainBits() const {
  return palette.empty() ? codeBits : static_cast<int>(std::bit_width(palette.size() - 1));
}

int Alphabet::indexLimit(IndexCoding coding, int shift) const {
  if (coding == IndexCoding::Plain) return palette.empty() ? 1 << codeBits : static_cast<int>(palette.size());
  return std::min(kCodeCount, ((coding == IndexCoding::Rice ? kMaxQuotient : kMaxTruncatedQuotient) + 1) << shift);
}

std::array<uint16_t, kCodeCount> Alphabet::indices() const {
  std::array<uint16_t, kCodeCount> index{};
  const int size = static_cast<int>(palette.size());
  for (int code = 0; code < kCodeCount; ++code) {
    index[code] = static_cast<uint16_t>(code < directOffset ? kCodeCount : code - directOffset + size);
  }
  for (int i = size - 1; i >= 0; --i) index[palette[i]] = static_cast<uint16_t>(i);
  return index;
}

}  // namespace lateen
