#include "weights/encoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/integers.h"
#include "weights/stream_plan.h"

namespace lateen {

Bytes encodeWeights(std::span<const int16_t> weights) {
  std::vector<uint16_t> codes(weights.size());
  std::ranges::transform(weights, codes.begin(), codeOf);
  ensure(std::ranges::all_of(codes, [](uint16_t code) { return code < kCodeCount; }), "weights are within 255 of 0");
  StreamPlan plan{.alphabets = {{}, {.zeroRuns = true}}};
  for (size_t start = 0; start < codes.size(); start += 1024) {
    const auto part = std::span(codes).subspan(start, std::min<size_t>(1024, codes.size() - start));
    const auto zeros = static_cast<size_t>(std::ranges::count(part, 0));
    const bool runs = zeros * 4 > part.size();
    int sum = 0;
    for (const uint16_t code : part) sum += code;
    uint8_t shift = 0;
    const int count = static_cast<int>(part.size() - (runs ? zeros : 0));
    while (shift < kMaxValueShift && (sum > count << (shift + 1) || std::ranges::max(part) >> shift > kMaxQuotient)) {
      ++shift;
    }
    plan.slices.push_back(
        {.end = start + part.size(), .alphabet = runs ? 1 : 0, .restarts = true, .valueShift = shift});
  }
  return writeStream(codes, plan);
}

int64_t estimateEncodedBytes(std::span<const int16_t> weights, int64_t paddingZeros) {
  const auto sample = weights.first(std::min<size_t>(weights.size(), 4096));
  const int64_t bytes =
      std::ssize(encodeWeights(sample)) * std::ssize(weights) / std::max<int64_t>(1, std::ssize(sample));
  return roundUp<int64_t>(bytes + paddingZeros / 8, 16);
}

}  // namespace lateen
