#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "simulate/machine/memories.h"

namespace lateen::machine {

// Unpacked weights, keyed by content, as a buffer holds different weights at different times.
template <typename Layout>
class WeightCache {
 public:
  // Passes on the InputError of the family's unpackWeights.
  std::span<const int16_t> weightsOf(const Layout& layout, std::span<const ByteRange> streams, Memories& memories) {
    std::pair<Layout, std::vector<Bytes>> key{layout, {}};
    size_t bytes = 0;
    for (const ByteRange& range : streams) {
      const ByteSpan stream = memories.bytesOf(range);
      bytes += key.second.emplace_back(stream.begin(), stream.end()).size();
    }
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    if (held_ > kMostHeld) *this = {};
    std::vector<int16_t> weights = unpackWeights(layout, key.second);
    held_ += weights.size() + bytes;
    return entries_.emplace(std::move(key), std::move(weights)).first->second;
  }

 private:
  static constexpr size_t kMostHeld = 1 << 23;

  std::map<std::pair<Layout, std::vector<Bytes>>, std::vector<int16_t>> entries_;
  size_t held_ = 0;
};

}  // namespace lateen::machine
