#pragma once

#include <array>
#include <cstdint>

namespace lateen {

// An estimate of the bytes that cross one port.
struct PortTraffic {
  int64_t featureMapReads = 0;
  int64_t featureMapWrites = 0;
  int64_t weightReads = 0;  // with records, and whatever else is read from constants
  int64_t weightWrites = 0;

  void operator+=(const PortTraffic& more) {
    featureMapReads += more.featureMapReads;
    featureMapWrites += more.featureMapWrites;
    weightReads += more.weightReads;
    weightWrites += more.weightWrites;
  }
};

using Traffic = std::array<PortTraffic, 2>;

}  // namespace lateen
