#include "lower/window/pooling.h"

#include <algorithm>
#include <bit>

#include "lower/tosa/families.h"
#include "lower/tosa/windows.h"
#include "lower/window/operands.h"
#include "lower/window/sliding.h"
#include "lower/window/sum.h"

namespace lateen::tosa {
namespace {

// Below this, TOSA's reciprocal gives the nearest quotient, with ties away from zero.
constexpr int64_t kLargestPlainSum = 1 << 27;

Layer poolOf(Builder& builder, const Operator& op, KernelKind kind) {
  const auto attributes = op.get<TosaWindowAttributes>();
  Layer layer{.input = builder.value(op.inputs[0]).withZeroPoint(attributes.zero.input),
              .output = builder.result(op.outputs[0]).withZeroPoint(attributes.zero.output)};
  layer.kernel.kind = kind;
  layer.kernel.window = windowOf(attributes);
  return layer;
}

void lowerMaxPool(Builder& builder, const Operator& op) {
  Layer layer = poolOf(builder, op, KernelKind::MaxPool);
  readThroughPad(builder, op.inputs[0], layer);
  addExtremePool(builder, std::move(layer));
}

Scale reciprocalOf(int64_t count) {
  const int bits = std::bit_width(static_cast<uint64_t>(count - 1));
  return {static_cast<uint32_t>((((int64_t{1} << 30) + 1) << bits) / count), 30 + bits};
}

// Neighbouring outputs whose windows cover equally many real elements.
struct EvenRun {
  int32_t first;
  int32_t outputs;
  int32_t start;  // of the first one's real elements
  int32_t taps;
};

// A window that is cut short by an edge is a run of its own, with only its real taps.
std::vector<EvenRun> evenRuns(const Slide& slide) {
  std::vector<EvenRun> runs;
  for (int32_t output = 0; output < slide.outputs; ++output) {
    const int32_t origin = (output * slide.stride) - slide.padding;
    const int32_t start = std::max(origin, 0);
    const int32_t taps = std::min(origin + slide.taps, slide.inputs) - start;
    if (taps == slide.taps && !runs.empty() && runs.back().taps == taps) {
      ++runs.back().outputs;
    } else {
      runs.push_back({output, 1, start, taps});
    }
  }
  return runs;
}

// One sum for each output.
void addSeparateAverages(Builder& builder, const Layer& part, Scale scale) {
  const Window& window = part.kernel.window;
  for (int32_t y = 0; y < part.rows().outputs; ++y) {
    for (int32_t x = 0; x < part.columns().outputs; ++x) {
      const Value covered = part.input.sliced(kRowAxis, y * window.stride.y, window.taps.y)
                                .sliced(kColumnAxis, x * window.stride.x, window.taps.x);
      const Value output = part.output.sliced(kRowAxis, y, 1).sliced(kColumnAxis, x, 1);
      const Value means = builder.temporary(output.type, output.shape, output.zeroPoint);
      addSum(builder, {.scale = scale, .rounding = Rounding::Natural}, covered, {false, true, true, false}, means);
      builder.copy(means, output);
    }
  }
}

// The windows start at the input's corner, and have no padding.
void addUnpaddedAverage(Builder& builder, Layer part) {
  const Window window = part.kernel.window;
  const int64_t count = int64_t{window.taps.y} * window.taps.x;
  const Scale scale = reciprocalOf(count);
  const bool isSingle = part.rows().outputs == 1 && part.columns().outputs == 1;
  const bool fitsFilter = std::min(window.taps.y, window.taps.x) <= 64 && count <= 4096;
  const bool fitsPool = window.taps.y <= 256 && count <= kMaxExtent &&
                        std::max(window.stride.y, window.stride.x) <= 3 &&
                        std::ranges::max(part.input.shape) <= kMaxExtent;
  if (isSingle ? part.output.isDense() || std::max(window.taps.y, window.taps.x) > 64 : !fitsFilter && !fitsPool) {
    addSeparateAverages(builder, part, scale);
  } else if (fitsFilter) {
    Layer depthwise = uniformDepthwise(part.input, part.output, window.taps,
                                       std::vector<int16_t>(static_cast<size_t>(count), 1), {0, scale});
    depthwise.kernel.window = window;
    addLayer(builder, std::move(depthwise));
  } else {
    part.kernel.scale = scale;
    part.kernel.rounding = Rounding::Natural;
    for (int32_t image = 0; image < part.input.shape[0]; ++image) {
      part.kernel.input = part.input.at(0, image).view();
      part.kernel.output = part.output.at(0, image).view();
      builder.add(part.kernel);
    }
  }
}

// The NPU's own division of padded windows is known to work only without zero points. So each part of the output with
// one divisor becomes a layer without padding.
void addAverageInParts(Builder& builder, const Layer& pool) {
  const Value input = builder.withAdjacentChannels(pool.input);
  const Yx stride = pool.kernel.window.stride;
  for (const EvenRun& rows : evenRuns(pool.rows())) {
    for (const EvenRun& columns : evenRuns(pool.columns())) {
      Layer part = pool;
      part.kernel.window = {.taps = {rows.taps, columns.taps}, .stride = stride};
      part.input = input.sliced(kRowAxis, rows.start, ((rows.outputs - 1) * stride.y) + rows.taps)
                       .sliced(kColumnAxis, columns.start, ((columns.outputs - 1) * stride.x) + columns.taps);
      part.output =
          pool.output.sliced(kRowAxis, rows.first, rows.outputs).sliced(kColumnAxis, columns.first, columns.outputs);
      addUnpaddedAverage(builder, std::move(part));
    }
  }
}

void lowerAveragePool(Builder& builder, const Operator& op) {
  Layer pool = poolOf(builder, op, KernelKind::AveragePool);
  const Yx taps = pool.kernel.window.taps;
  const bool isPlain = pool.input.zeroPoint == 0 && pool.output.zeroPoint == 0 &&
                       int64_t{taps.y} * taps.x * maxValue(pool.input.type) < kLargestPlainSum;
  isPlain ? addAveragePool(builder, std::move(pool)) : addAverageInParts(builder, pool);
}

}  // namespace

std::vector<Lowering> poolingLowerings() {
  return {
      {OpKind::TosaAveragePool, "TOSA AVG_POOL2D, AVG_POOL2D_ADAPTIVE", lowerAveragePool, layerRules({&kReductionSize}),
       "Any stride. With both padding and zero points, each edge and corner takes kernels of its own."},
      {OpKind::TosaMaxPool, "TOSA MAX_POOL2D, MAX_POOL2D_ADAPTIVE", lowerMaxPool, layerRules(), "Any stride."}};
}

}  // namespace lateen::tosa
