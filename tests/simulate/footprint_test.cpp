#include "simulate/machine/footprint.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/random.h"

namespace lateen::machine {
namespace {

FeatureMap randomMap(Random& random) {
  const auto upTo = [&](int64_t most) { return static_cast<int32_t>(1 + random.below(most)); };
  FeatureMap map{.shape = {upTo(4), upTo(4), upTo(random.below(3) == 0 ? 40 : 4)}, .bricks = random.below(4) == 0};
  map.strideY = (random.below(12) - 2) * 24;
  map.strideX = map.bricks ? 16 : (random.below(10) - 2) * 4;
  map.strideC = map.bricks ? random.below(8) * 16 : 16;
  const int32_t top = upTo(map.shape.h);
  map.tiles[0] = {{0, 0}, {top, map.shape.w}, 500 + random.below(300)};
  map.tiles[2] = {{top, 0}, {map.shape.h - top, map.shape.w}, 500 + random.below(300)};
  return map;
}

std::multiset<int64_t> addressesOf(const FeatureMap& map) {
  std::multiset<int64_t> addresses;
  const int64_t depth = map.bricks ? (map.shape.c + 15) / 16 * 16 : map.shape.c;
  for (int32_t pixel = 0; pixel < map.shape.h * map.shape.w; ++pixel) {
    for (int64_t c = 0; c < depth; ++c) {
      addresses.insert(map.pixelOffset(pixel / map.shape.w, pixel % map.shape.w) + (c / 16 * map.strideC) + (c % 16));
    }
  }
  return addresses;
}

TEST(Footprint, AgreesWithListingEveryByte) {
  Random random(1);
  int64_t effort = INT64_MAX;
  for (int trial = 0; trial < 5000; ++trial) {
    const FeatureMap a = randomMap(random);
    const FeatureMap b = randomMap(random);
    const Footprint footprint({}, a, a.whole());
    const std::multiset<int64_t> bytes = addressesOf(a);
    const bool shared = std::ranges::any_of(addressesOf(b), [&](int64_t address) { return bytes.contains(address); });
    ASSERT_EQ(footprint.overlaps({{}, b, b.whole()}, effort), shared) << trial;
    ASSERT_EQ(footprint.overlapsItself(effort), std::ranges::adjacent_find(bytes) != bytes.end()) << trial;
    const Region tight{*bytes.begin(), *bytes.rbegin() - *bytes.begin() + 1};
    ASSERT_TRUE(footprint.liesWithin(tight));
    ASSERT_FALSE(footprint.liesWithin({tight.origin, tight.size - 1}));
    ASSERT_FALSE(footprint.liesWithin({tight.origin + 1, tight.size}));
  }
}

}  // namespace
}  // namespace lateen::machine
