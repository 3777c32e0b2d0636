#include "simulate/machine/memories.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace lateen::machine {
namespace {

constexpr double kMostInputElements = 1 << 27;  // of one kernel
constexpr double kMostOperations = 1e12;        // of one stream
constexpr uint8_t kUnusedLaneFill = 0xA5;

// Calls visit(byte offset, first channel, channels) for each run of adjacent channels of one pixel.
template <typename Visit>
void forEachChannelRun(const FeatureMap& map, int32_t y, int32_t x, Visit visit) {
  const int32_t run = map.bricks ? 16 : map.shape.c;
  int64_t offset = map.pixelOffset(y, x);
  for (int32_t first = 0; first < map.shape.c; first += run, offset += map.strideC) {
    visit(static_cast<size_t>(offset), static_cast<size_t>(first),
          static_cast<size_t>(std::min(run, map.shape.c - first)));
  }
}

template <typename Element, typename Value = int32_t>
std::vector<Value> readElements(const FeatureMap& map, ByteSpan memory) {
  std::vector<Value> values(static_cast<size_t>(map.shape.elements()));
  Value* pixel = values.data();
  const int32_t zeroPoint = map.zeroPoint;
  for (int32_t y = 0; y < map.shape.h; ++y) {
    for (int32_t x = 0; x < map.shape.w; ++x, pixel += map.shape.c) {
      forEachChannelRun(map, y, x, [&](size_t offset, size_t first, size_t count) {
        const uint8_t* bytes = &memory[offset];
        for (size_t c = 0; c < count; ++c) pixel[first + c] = load<Element>(bytes + (c * sizeof(Element))) - zeroPoint;
      });
    }
  }
  return values;
}

template <typename Element>
void writeElements(const FeatureMap& map, int32_t y, const int64_t* pixel, std::span<uint8_t> memory) {
  for (int32_t x = 0; x < map.shape.w; ++x, pixel += map.shape.c) {
    forEachChannelRun(map, y, x, [&](size_t offset, size_t first, size_t count) {
      uint8_t* bytes = &memory[offset];
      const int64_t* values = pixel + first;
      for (size_t c = 0; c < count; ++c) store(bytes + (c * sizeof(Element)), static_cast<Element>(values[c]));
      // The hardware may write a brick's unused lanes, so nothing may rely on them.
      if (map.bricks && count < 16) {
        std::fill(bytes + (count * sizeof(Element)), bytes + (16 * sizeof(Element)), kUnusedLaneFill);
      }
    });
  }
}

Plane upscaled(const Plane& input, UpscaleMode mode, Yx size) {
  Plane result{.shape = {size.y, size.x, input.shape.c}};
  result.values.resize(static_cast<size_t>(result.shape.elements()));
  int32_t* pixel = result.values.data();
  for (int32_t y = 0; y < size.y; ++y) {
    for (int32_t x = 0; x < size.x; ++x, pixel += input.shape.c) {
      if (mode == UpscaleMode::Zeros && (y % 2 != 0 || x % 2 != 0)) continue;
      std::copy_n(input.pixel(y / 2, x / 2), input.shape.c, pixel);
    }
  }
  return result;
}

}  // namespace

std::span<uint8_t> Memories::writable(int region) {
  return region == kInternal ? std::span(internal_) : regions_.writable.at(region - 1);
}

ByteSpan Memories::bytesOf(const ByteRange& range) {
  return readable(range.region).subspan(static_cast<size_t>(range.offset), static_cast<size_t>(range.size));
}

void Memories::copy(const ByteRange& source, const ByteRange& destination) {
  const ByteSpan bytes = bytesOf(source);
  std::memmove(&writable(destination.region)[static_cast<size_t>(destination.offset)], bytes.data(), bytes.size());
}

Plane Memories::read(const FeatureMap& map) {
  const ByteSpan memory = readable(map.region);
  if (map.elementBytes == 4) return {map.shape, readElements<int32_t>(map, memory)};
  if (map.elementBytes == 2) {
    return {map.shape, map.isSigned ? readElements<int16_t>(map, memory) : readElements<uint16_t>(map, memory)};
  }
  return {map.shape, map.isSigned ? readElements<int8_t>(map, memory) : readElements<uint8_t>(map, memory)};
}

Plane Memories::read(const FeatureMap& map, const Window& window, const Hwc& output) {
  return window.upscale == UpscaleMode::None ? read(map) : upscaled(read(map), window.upscale, window.covered(output));
}

std::vector<int64_t> Memories::readWide(const FeatureMap& map) {
  const ByteSpan memory = readable(map.region);
  return map.elementBytes == 4 ? readElements<int32_t, int64_t>(map, memory)
                               : readElements<int64_t, int64_t>(map, memory);
}

void Memories::writeRow(const FeatureMap& map, int32_t y, std::span<const int64_t> row) {
  switch (map.elementBytes) {
    case 1: return writeElements<uint8_t>(map, y, row.data(), writable(map.region));
    case 2: return writeElements<uint16_t>(map, y, row.data(), writable(map.region));
    case 4: return writeElements<uint32_t>(map, y, row.data(), writable(map.region));
    default: return writeElements<uint64_t>(map, y, row.data(), writable(map.region));
  }
}

void Memories::chargeFor(double heldElements, double operations) {
  work_ += heldElements + operations;
  if (heldElements > kMostInputElements || work_ > kMostOperations) {
    failInput("The model is too large to simulate: the limits are {} inputs to a kernel and {:g} operations.",
              kMostInputElements, kMostOperations);
  }
}

void Memories::chargeFor(const Window& window, int32_t inputDepth, const Hwc& output, bool readsAllChannels) {
  const Yx covered = window.covered(output);
  chargeFor(
      static_cast<double>(covered.y + window.padBefore.y + window.padAfter.y) *
          (covered.x + window.padBefore.x + window.padAfter.x) * inputDepth,
      static_cast<double>(output.elements()) * window.extent.y * window.extent.x * (readsAllChannels ? inputDepth : 1));
}

}  // namespace lateen::machine
