#include "target/program.h"

#include <algorithm>

namespace lateen {

bool anyOverlap(const std::vector<Range>& some, const std::vector<Range>& others) {
  return std::ranges::any_of(some, [&](const Range& range) {
    return std::ranges::any_of(others, [&](const Range& other) { return range.overlaps(other); });
  });
}

int64_t FeatureMap::address(int32_t y, int32_t x, int32_t c) const {
  const bool lower = y >= upperHeight;
  const bool right = x >= leftWidth;
  const int64_t channel = bricks ? (c / kBrickChannels * strideC) + (int64_t{c % kBrickChannels} * elementBytes)
                                 : int64_t{c} * elementBytes;
  return bases[(lower ? 2 : 0) + (right ? 1 : 0)] + ((lower ? y - upperHeight : y) * strideY) +
         ((right ? x - leftWidth : x) * strideX) + channel;
}

bool FeatureMap::usesTile(int tile) const {
  return (tile < 2 || upperHeight < shape.h) && (tile % 2 == 0 || leftWidth < shape.w);
}

void FeatureMap::appendExtents(std::vector<Range>& ranges) const {
  const int32_t lastChannel = bricks ? ((shape.c - 1) | (kBrickChannels - 1)) : shape.c - 1;
  const int64_t pixelSpan = address(0, 0, lastChannel) - bases[0] + elementBytes;
  for (int tile = 0; tile < 4; ++tile) {
    if (!usesTile(tile)) continue;
    const int64_t down = ((tile < 2 ? upperHeight : shape.h - upperHeight) - 1) * strideY;
    const int64_t across = ((tile % 2 == 0 ? leftWidth : shape.w - leftWidth) - 1) * strideX;
    ranges.push_back({region, bases[tile] + std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0),
                      std::abs(down) + std::abs(across) + pixelSpan});
  }
}

std::vector<const FeatureMap*> KernelStep::secondInputs() const {
  std::vector<const FeatureMap*> maps;
  if (input2) maps.push_back(&*input2);
  for (const std::optional<FeatureMap>& map : chainInputs) {
    if (map) maps.push_back(&*map);
  }
  return maps;
}

}  // namespace lateen
