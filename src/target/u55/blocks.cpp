#include "target/u55/blocks.h"

#include <algorithm>
#include <vector>

#include "base/integers.h"
#include "target/u55/weight_streams.h"

namespace lateen::u55 {
namespace {

constexpr int32_t kSplitDepth = 16;
constexpr int32_t kSubKernelExtent = 8;

bool sumsOverDepth(const Kernel& kernel) {
  return kernel.kind == KernelKind::Convolution || kernel.kind == KernelKind::ReduceSum;
}

int banksFor(int64_t bytes, int granule) { return roundUp(2 * static_cast<int>(divideUp(bytes, kBankBytes)), granule); }

Work workOf(KernelKind kind) {
  switch (kind) {
    case KernelKind::Convolution: return Work::Convolution;
    case KernelKind::Depthwise: return Work::Depthwise;
    case KernelKind::MaxPool: return Work::MaxPool;
    case KernelKind::AveragePool: return Work::AveragePool;
    case KernelKind::ReduceSum: return Work::ReduceSum;
    case KernelKind::Mul: return Work::Multiply;
    case KernelKind::Add:
    case KernelKind::Sub: return Work::AddSub;
    default: return Work::OtherElementwise;
  }
}

MapTraffic trafficOf(const View& view, Hwc shape, Residence residence) {
  const int bytes = byteSize(view.type);
  const int64_t strideX = shape.w == 1 ? int64_t{shape.c} * bytes : view.strideX;
  return {shape, bytes, residence.bricks, residence.bricks ? 0 : strideX, residence.port};
}

// The least multiple of `unit` that covers `extent` in as few blocks as `limit` does.
int32_t evenedOut(int32_t extent, int32_t limit, int32_t unit) {
  return roundUp(divideUp(extent, divideUp(extent, limit)), unit);
}

std::vector<int32_t> depthsToTry(const System& system, int32_t channels, std::optional<int32_t> depth) {
  const int32_t unit = geometryOf(system.accelerator).microBlock.c * system.accelerator.cores;
  const int32_t whole = roundUp(channels, unit);
  if (depth) return {std::min(*depth, whole)};
  std::vector<int32_t> depths;
  if (whole <= kMaxBlock.c) depths.push_back(whole);
  for (int32_t split = kMaxBlock.c; split > 0; split -= kSplitDepth) {
    if (split < channels && evenedOut(channels, split, kSplitDepth) == split) depths.push_back(split);
  }
  return depths;
}

}  // namespace

bool loadsTable(const Kernel& kernel) {
  return kernel.activation == ActivationKind::Table || kernel.activation == ActivationKind::WideTable;
}

Hwc inputBlockOf(const Geometry& geometry, const Kernel& kernel, const Tiling& tiling) {
  const Window& window = kernel.window;
  const auto along = [&](int32_t block, int32_t stride, int32_t extent, int32_t unit) {
    const int32_t positions =
        ((block - 1) * stride) + std::min(extent, kSubKernelExtent) + (window.upscale == Upscale::Nearest ? 1 : 0);
    return roundUp(window.upscale == Upscale::None ? positions : divideUp(positions, 2), unit);
  };
  Hwc input{along(tiling.block.h, window.stride.y, window.extent().y, geometry.microBlock.h),
            along(tiling.block.w, window.stride.x, window.extent().x, geometry.microBlock.w), tiling.block.c};
  if (sumsOverDepth(kernel)) {
    input.c = roundUp(std::min(kernel.input.shape.c, inputSliceDepth(kernel, tiling.form == kPartKernelFirst)),
                      byteSize(kernel.input.type) == 2 ? 4 : 8);
  }
  return input;
}

std::optional<ShramLayout> layOutShram(const Geometry& geometry, const Kernel& kernel, int32_t rows,
                                       const Tiling& tiling) {
  const int top = geometry.banks - (kernelsShareTableBanks(geometry) && !loadsTable(kernel) ? 0 : kTableBanks);
  const int bytes = byteSize(kernel.input.type);
  const Hwc input = inputBlockOf(geometry, kernel, tiling);
  const int inputBanks = banksFor(int64_t{input.h} * input.w * roundUp(input.c * bytes, 8),
                                  bytes == 4 ? geometry.input32Granule : geometry.inputGranule);
  const int inputEnd = kOutputBanks + inputBanks;
  if (kernel.isElementwise()) {
    // Unary operations leave room for a second operand too, as in the streams that are known to work.
    if (inputEnd + (kernel.input2.valid() || !kernel.scalar ? inputBanks : 0) > top) return std::nullopt;
    return ShramLayout{top, inputEnd, top};
  }
  const Hwc& block = tiling.block;
  const int64_t accumulators =
      int64_t{rows == 1 && kernel.window.taps.y == 1 ? 1 : block.h} * block.w * roundUp(block.c, 8);
  const int start = top - (kernel.wideAccumulators ? banksFor(accumulators * 5, geometry.accumulator40Granule)
                                                   : banksFor(accumulators * 4, geometry.accumulator32Granule));
  if (inputEnd > start) return std::nullopt;
  return ShramLayout{inputEnd, inputEnd, start};
}

KernelLoad describeLoad(const System& system, const Kernel& kernel, const Portion& portion) {
  const Window& window = kernel.window;
  const Hwc output{portion.rows, kernel.output.shape.w, portion.channels};
  const auto read = [&](int32_t count, int32_t stride, int32_t extent, int32_t available) {
    const int32_t positions = ((count - 1) * stride) + extent;
    return std::min(available, window.upscale == Upscale::None ? positions : divideUp(positions, 2));
  };
  const Hwc& whole = kernel.input.shape;
  const Hwc input{read(output.h, window.stride.y, window.extent().y, whole.h),
                  read(output.w, window.stride.x, window.extent().x, whole.w),
                  sumsOverDepth(kernel) ? whole.c : output.c};
  KernelLoad load{
      .work = workOf(kernel.kind),
      .input = trafficOf(kernel.input, input, portion.input),
      .scalarInput2 = kernel.scalar.has_value(),
      .output = trafficOf(kernel.output, output, portion.output),
      .taps = window.taps,
      .stride = window.stride,
      .dilation = window.dilation,
      .upscaled = window.upscale != Upscale::None,
      .partKernelFirst = portion.form == kPartKernelFirst,
      .wideAccumulators = kernel.wideAccumulators,
      .usesTable = kernel.activation != ActivationKind::None,
  };
  if (kernel.input2.valid()) {
    const Hwc& second = kernel.input2.shape;
    load.input2 = trafficOf(kernel.input2, {std::min(second.h, output.h), second.w, second.c}, portion.input2);
  }
  if (kernel.weights) {
    load.weightBytes = portion.weightBytes;
    load.recordBytes = recordStreamBytes(system.accelerator, portion.channels);
    load.weightPort = load.recordPort = portion.weightPort;
  }
  return load;
}

std::optional<PricedTiling> searchBlocks(const System& system, const Kernel& kernel, KernelLoad load,
                                         std::optional<int32_t> depth) {
  const Geometry geometry = geometryOf(system.accelerator);
  const Hwc output = load.output.shape;
  const int32_t evenIfUpscaled = load.upscaled ? 2 : 1;
  const Yx unit{std::max(geometry.microBlock.h, evenIfUpscaled), std::max(geometry.microBlock.w, evenIfUpscaled)};
  std::optional<PricedTiling> best;
  // Traffic breaks ties, as it is what holds up the transfers that run meanwhile.
  const auto score = [](const StepCost& cost) { return (cost.cycles * 64) + cost.traffic[0] + cost.traffic[1]; };
  const auto consider = [&](const Tiling& tiling) {
    load.block = tiling.block;
    load.inputBlock = inputBlockOf(geometry, kernel, tiling);
    const StepCost cost = priceKernel(system, load);
    if (!best || score(cost) < score(best->cost)) best = {tiling, cost};
  };
  for (const int32_t channels : depthsToTry(system, output.c, depth)) {
    // The widest block that fits only narrows as it gets higher.
    int32_t widest = std::min(kMaxBlock.w, roundUp(output.w, unit.x));
    for (int32_t height = unit.y; height <= std::min(kMaxBlock.h, roundUp(output.h, unit.y)); height += unit.y) {
      if (evenedOut(output.h, height, unit.y) != height) continue;
      Tiling tiling{{height, widest, channels}, load.partKernelFirst ? kPartKernelFirst : kDepthFirst};
      while (tiling.block.w > 0 && !layOutShram(geometry, kernel, output.h, tiling)) tiling.block.w -= unit.x;
      widest = tiling.block.w;
      if (widest == 0) break;
      consider(tiling);
      tiling.block.w = evenedOut(output.w, widest, unit.x);
      if (tiling.block.w != widest) consider(tiling);
    }
  }
  return best;
}

}  // namespace lateen::u55
