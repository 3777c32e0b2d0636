#pragma once

#include <algorithm>
#include <cstdint>

#include "base/integers.h"
#include "target/traffic.h"

// What the families' cost models share.
namespace lateen {

inline constexpr double kMostCycles = 0x1p40;  // keeps sums of steps from overflowing, whatever the registers hold

inline int64_t wholeCycles(double cycles) { return static_cast<int64_t>(std::min(cycles, kMostCycles) + 0.999); }

inline double cyclesPerByte(const System& system, Port port) {
  const Memory& memory = system.memories[port];
  const double busBytes = system.accelerator.family == NpuFamily::U55 ? 8 : 16;
  return 1 / (busBytes * memory.portsUsed * memory.clockScale);
}

inline constexpr double kBlocksInFlight = 4;  // over which a memory's latency, and the issuing of work, are spread

// What blocks spend outside the slower of the MAC array and the output unit, which for the last block nothing hides.
// No stage passes a block on sooner than blocks are issued.
inline double handOverCycles(double mac, double output) {
  return std::max(std::min(mac, output), (mac + output) / kBlocksInFlight);
}

// An extent, cut into pieces of one size and perhaps a smaller last one.
struct AxisCut {
  AxisCut(int32_t extent, int32_t piece) : size(std::min(extent, piece)), whole(extent / size), rest(extent % size) {}

  [[nodiscard]] int32_t count() const { return whole + (rest > 0 ? 1 : 0); }
  template <typename Measure>
  [[nodiscard]] double sum(Measure measure) const {
    return (whole * static_cast<double>(measure(size))) + (rest > 0 ? static_cast<double>(measure(rest)) : 0);
  }

  int32_t size;
  int32_t whole;
  int32_t rest;
};

// With the unused lanes of bricks.
inline double storedElements(const MapTraffic& map, const Hwc& shape) {
  return static_cast<double>(shape.h) * shape.w * (map.bricks ? roundUp(shape.c, 16) : shape.c);
}

}  // namespace lateen
