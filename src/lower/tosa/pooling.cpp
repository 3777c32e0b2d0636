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

// The NPU's own division of padded windows is known to work only without zero points. So each part of the output with
// one divisor becomes a depthwise kernel without padding.
void addAverageInParts(Builder& builder, const Layer& pool) {
  const Value input = builder.withAdjacentChannels(pool.input);
  for (const EvenRun& rows : evenRuns(pool.rows())) {
    for (const EvenRun& columns : evenRuns(pool.columns())) {
      const int64_t count = int64_t{rows.taps} * columns.taps;
      const Value output =
          pool.output.sliced(kRowAxis, rows.first, rows.outputs).sliced(kColumnAxis, columns.first, columns.outputs);
      if (rows.outputs == 1 && columns.outputs == 1 && (output.isDense() || std::max(rows.taps, columns.taps) > 64)) {
        const Value covered =
            input.sliced(kRowAxis, rows.start, rows.taps).sliced(kColumnAxis, columns.start, columns.taps);
        const Value means = builder.temporary(output.type, output.shape, output.zeroPoint);
        addSum(builder, {.scale = reciprocalOf(count), .rounding = Rounding::Natural}, covered,
               {false, true, true, false}, means);
        builder.copy(means, output);
        continue;
      }
      require(count <= kMaxExtent, kReductionSize, "a window has {}", count);
      Layer part = uniformDepthwise(input, output, {rows.taps, columns.taps},
                                    std::vector<int16_t>(static_cast<size_t>(count), 1), {0, reciprocalOf(count)});
      part.kernel.window.stride = pool.kernel.window.stride;
      part.kernel.window.padding = {-rows.start, -columns.start};
      addLayer(builder, std::move(part));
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
