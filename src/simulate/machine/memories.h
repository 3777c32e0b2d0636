#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "simulate/machine/parts.h"
#include "simulate/simulator.h"

namespace lateen::machine {

// A feature map's values less its zero point, in NHWC order.
struct Plane {
  Hwc shape;
  std::vector<int32_t> values;

  [[nodiscard]] const int32_t* pixel(int32_t y, int32_t x) const {
    return &values[((static_cast<size_t>(y) * shape.w) + x) * shape.c];
  }
};

// The bytes that a stream works on. Maps and ranges must be in bounds.
class Memories {
 public:
  Memories(const RegionMemory& regions, size_t internalBytes) : regions_(regions), internal_(internalBytes) {}

  ByteSpan bytesOf(const ByteRange& range);
  void copy(const ByteRange& source, const ByteRange& destination);
  // Of elements up to 32 bits.
  Plane read(const FeatureMap& map);
  // Upscaled for a window that gives `output`, but not padded.
  Plane read(const FeatureMap& map, const Window& window, const Hwc& output);
  // Of signed elements of 32 or 64 bits, in NHWC order.
  std::vector<int64_t> readWide(const FeatureMap& map);
  // Keeps each value's low bytes.
  void writeRow(const FeatureMap& map, int32_t y, std::span<const int64_t> row);

  // Throws InputError once a step, or the stream so far, is too large to simulate. Strides of zero let a few bytes
  // stand for an input of any size.
  void chargeFor(double heldElements, double operations);
  void chargeFor(const Window& window, int32_t inputDepth, const Hwc& output, bool readsAllChannels);

 private:
  std::span<uint8_t> writable(int region);
  ByteSpan readable(int region) { return region == 0 ? regions_.readOnly : writable(region); }

  const RegionMemory& regions_;
  Bytes internal_;
  double work_ = 0;
};

}  // namespace lateen::machine
