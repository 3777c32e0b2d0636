#include "simulate/u55/executor.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "simulate/u55/output_stage.h"

namespace lateen::u55::sim {
namespace {

constexpr double kMostInputElements = 1 << 27;  // of one kernel
constexpr double kMostOperations = 1e12;        // of one stream
constexpr size_t kMostCachedWeights = 1 << 23;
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

template <typename Element>
Plane readElements(const FeatureMap& map, ByteSpan memory) {
  Plane plane{map.shape, std::vector<int32_t>(static_cast<size_t>(map.shape.elements()))};
  int32_t* pixel = plane.values.data();
  const int32_t zeroPoint = map.zeroPoint;
  for (int32_t y = 0; y < map.shape.h; ++y) {
    for (int32_t x = 0; x < map.shape.w; ++x, pixel += map.shape.c) {
      forEachChannelRun(map, y, x, [&](size_t offset, size_t first, size_t count) {
        const uint8_t* bytes = &memory[offset];
        for (size_t c = 0; c < count; ++c) pixel[first + c] = load<Element>(bytes + (c * sizeof(Element))) - zeroPoint;
      });
    }
  }
  return plane;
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

// The positions that the windows cover, without padding.
Yx coveredPositions(const KernelStep& kernel) {
  const Hwc& output = kernel.output.shape;
  return {((output.h - 1) * kernel.stride.y) + kernel.extent.y - kernel.padBefore.y - kernel.padAfter.y,
          ((output.w - 1) * kernel.stride.x) + kernel.extent.x - kernel.padBefore.x - kernel.padAfter.x};
}

Plane upscaled(const Plane& input, const KernelStep& kernel) {
  const Yx size = coveredPositions(kernel);
  Plane result{.shape = {size.y, size.x, input.shape.c}};
  result.values.resize(static_cast<size_t>(result.shape.elements()));
  int32_t* pixel = result.values.data();
  for (int32_t y = 0; y < size.y; ++y) {
    for (int32_t x = 0; x < size.x; ++x, pixel += input.shape.c) {
      if (kernel.upscale == UpscaleMode::Zeros && (y % 2 != 0 || x % 2 != 0)) continue;
      std::copy_n(input.pixel(y / 2, x / 2), input.shape.c, pixel);
    }
  }
  return result;
}

}  // namespace

Executor::Executor(const Accelerator& accelerator, const RegionMemory& memory, HazardLog& log)
    : accelerator_(accelerator),
      memory_(memory),
      log_(log),
      shram_(static_cast<size_t>(geometryOf(accelerator).banks) * kBankBytes) {}

std::span<uint8_t> Executor::writable(int region) {
  return region == kShram ? std::span(shram_) : memory_.writable.at(region - 1);
}

ByteSpan Executor::bytesOf(const ByteRange& range) {
  return readable(range.region).subspan(static_cast<size_t>(range.offset), static_cast<size_t>(range.size));
}

Plane Executor::read(const FeatureMap& map) {
  const ByteSpan memory = readable(map.region);
  if (map.elementBytes == 4) return readElements<int32_t>(map, memory);
  if (map.elementBytes == 2)
    return map.isSigned ? readElements<int16_t>(map, memory) : readElements<uint16_t>(map, memory);
  return map.isSigned ? readElements<int8_t>(map, memory) : readElements<uint8_t>(map, memory);
}

void Executor::writeRow(const FeatureMap& map, int32_t y, std::span<const int64_t> row) {
  switch (map.elementBytes) {
    case 1: return writeElements<uint8_t>(map, y, row.data(), writable(map.region));
    case 2: return writeElements<uint16_t>(map, y, row.data(), writable(map.region));
    default: return writeElements<uint32_t>(map, y, row.data(), writable(map.region));
  }
}

std::span<const int16_t> Executor::weightsOf(const KernelStep& kernel, const WeightLayout& layout) {
  std::pair<WeightLayout, std::array<Bytes, 2>> key{layout, {}};
  for (size_t core = 0; core < 2; ++core) {
    const ByteSpan stream = bytesOf(kernel.weights.at(core));
    key.second.at(core).assign(stream.begin(), stream.end());
  }
  if (const auto found = weightCache_.find(key); found != weightCache_.end()) return found->second;
  if (cachedWeights_ > kMostCachedWeights) {
    weightCache_.clear();
    cachedWeights_ = 0;
  }
  std::vector<int16_t> weights = unpackWeights(layout, key.second);
  cachedWeights_ += weights.size() + key.second[0].size() + key.second[1].size();
  return weightCache_.emplace(std::move(key), std::move(weights)).first->second;
}

std::vector<Record> Executor::recordsOf(const KernelStep& kernel) {
  std::vector<Record> records;
  for (int32_t channel = 0; channel < kernel.output.shape.c; ++channel) {
    const ByteSpan stream = bytesOf(kernel.records.at(channel % accelerator_.cores));
    const uint8_t* bytes = &stream[static_cast<size_t>(channel / accelerator_.cores) * kRecordBytes];
    const int64_t bias = (load<int8_t>(bytes + 4) * (int64_t{1} << 32)) + load<uint32_t>(bytes);
    records.push_back({bias, {load<uint32_t>(bytes + 5), bytes[9] % 64}});
  }
  return records;
}

// Strides of zero let a few bytes stand for an input of any size.
void Executor::chargeFor(const KernelStep& kernel) {
  const Yx covered = coveredPositions(kernel);
  const double inputElements = static_cast<double>(covered.y + kernel.padBefore.y + kernel.padAfter.y) *
                               (covered.x + kernel.padBefore.x + kernel.padAfter.x) * kernel.input.shape.c;
  work_ += inputElements + (static_cast<double>(kernel.output.shape.elements()) * kernel.extent.y * kernel.extent.x *
                            (kernel.readsAllChannels() ? kernel.input.shape.c : 1));
  if (inputElements > kMostInputElements || work_ > kMostOperations) {
    failInput("The model is too large to simulate: the limits are {} inputs to a kernel and {:g} operations.",
              kMostInputElements, kMostOperations);
  }
}

void Executor::run(const KernelStep& kernel) {
  chargeFor(kernel);
  Arithmetic::Operands operands;
  if (kernel.hasWeights()) {
    const WeightLayout layout(accelerator_, kernel);
    try {
      operands.weights = weightsOf(kernel, layout);
    } catch (const InputError& error) {
      log_.report(HazardKind::WeightStream, "{}", error.what());
      return;
    }
    operands.filterSize = layout.filterSize();
    operands.records = recordsOf(kernel);
  }
  operands.input = read(kernel.input);
  if (kernel.upscale != UpscaleMode::None) operands.input = upscaled(operands.input, kernel);
  operands.input2 = kernel.input2 ? read(*kernel.input2) : Plane{{}, {kernel.scalar.value_or(0)}};

  const ByteSpan table = kernel.hasTable() ? bytesOf(kernel.table(geometryOf(accelerator_))) : ByteSpan();
  Arithmetic arithmetic(kernel, std::move(operands));
  std::vector<int64_t> row(static_cast<size_t>(kernel.output.shape.w) * kernel.output.shape.c);
  for (int32_t y = 0; y < kernel.output.shape.h; ++y) {
    arithmetic.computeRow(y, row);
    finishResults(kernel, table, row);
    writeRow(kernel.output, y, row);
  }
  if (!arithmetic.doubt().empty()) log_.report(HazardKind::Unconfirmed, "a result depends on {}", arithmetic.doubt());
}

void Executor::run(const TransferStep& transfer) {
  const ByteSpan source = bytesOf(transfer.source);
  std::memmove(&writable(transfer.destination.region)[static_cast<size_t>(transfer.destination.offset)], source.data(),
               source.size());
}

}  // namespace lateen::u55::sim
