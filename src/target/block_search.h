#pragma once

#include <algorithm>
#include <optional>

#include "base/integers.h"
#include "target/target.h"
#include "target/traffic.h"

// What the families' searches for the cheapest block share.
namespace lateen {

struct OperandTraffic {
  MapTraffic input;
  std::optional<MapTraffic> input2;
  MapTraffic output;  // of the last kernel of a chain
};

OperandTraffic trafficOf(const Kernel& kernel, const Portion& portion);
// Of a second operand, for so much of the output.
MapTraffic secondOperandTraffic(const View& view, const Hwc& output, Residence residence);

void keepCheaper(std::optional<PricedTiling>& best, const PricedTiling& other);

// The least multiple of `unit` that covers `extent` in as few blocks as `limit` does.
inline int32_t evenedOut(int32_t extent, int32_t limit, int32_t unit) {
  return roundUp(divideUp(extent, divideUp(extent, limit)), unit);
}

// Visits the heights and widths that are worth pricing: for each height that divides the output evenly, the widest that
// fits, and the narrowest with as few blocks.
template <typename Fits, typename Visit>
void forEachPlane(Yx output, Yx unit, Yx most, Fits fits, Visit visit) {
  // The widest block that fits only narrows as it gets higher.
  int32_t widest = std::min(most.x / unit.x * unit.x, roundUp(output.x, unit.x));
  for (int32_t height = unit.y; height <= std::min(most.y, roundUp(output.y, unit.y)); height += unit.y) {
    if (evenedOut(output.y, height, unit.y) != height) continue;
    while (widest > 0 && !fits(Yx{height, widest})) widest -= unit.x;
    if (widest == 0) return;
    visit(Yx{height, widest});
    if (const int32_t even = evenedOut(output.x, widest, unit.x); even != widest) visit(Yx{height, even});
  }
}

}  // namespace lateen
