#include "lower/window/layer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/integers.h"

namespace lateen {
namespace {

struct TapRange {
  int32_t first = 0;
  int32_t last = 0;
};

TapRange tapsOnInput(const Slide& slide) {
  const int32_t lastStart = ((slide.outputs - 1) * slide.stride) - slide.padding;
  return {std::max(0, -divideDown(lastStart, slide.dilation)),
          std::min(slide.taps - 1, divideDown(slide.inputs - 1 + slide.padding, slide.dilation))};
}

// Builds weights whose tap `tap` is the old one at `source(tap)`, or zero where that has a negative row.
template <typename Source>
Weights rearrangedTaps(const Weights& old, Yx taps, int32_t inputs, Source source) {
  Weights result = zeroWeights(old.outputs, taps, inputs);
  for (int32_t output = 0; output < old.outputs; ++output) {
    for (int32_t y = 0; y < taps.y; ++y) {
      for (int32_t x = 0; x < taps.x; ++x) {
        const Yx from = source(Yx{y, x});
        if (from.y < 0) continue;
        std::copy_n(&old.values[weightIndex(old, output, from)], inputs,
                    &result.values[weightIndex(result, output, {y, x})]);
      }
    }
  }
  return result;
}

// Narrows the ranges to the taps with a weight that is not zero, and returns how many input channels those use.
int32_t narrowToLiveWeights(const Weights& weights, TapRange& rows, TapRange& columns) {
  TapRange liveRows{rows.last, rows.first};
  TapRange liveColumns{columns.last, columns.first};
  int32_t inputs = 0;
  for (int32_t output = 0; output < weights.outputs; ++output) {
    for (int32_t y = rows.first; y <= rows.last; ++y) {
      for (int32_t x = columns.first; x <= columns.last; ++x) {
        const int16_t* tap = &weights.values[weightIndex(weights, output, {y, x})];
        int32_t used = weights.inputs;
        while (used > 0 && tap[used - 1] == 0) --used;
        if (used == 0) continue;
        inputs = std::max(inputs, used);
        liveRows = {std::min(liveRows.first, y), std::max(liveRows.last, y)};
        liveColumns = {std::min(liveColumns.first, x), std::max(liveColumns.last, x)};
      }
    }
  }
  if (inputs == 0) return weights.inputs;
  rows = liveRows;
  columns = liveColumns;
  return inputs;
}

}  // namespace

Slide Layer::rows() const {
  const Window& window = kernel.window;
  const int32_t inputs = input.shape[kRowAxis] * (window.upscale == Upscale::None ? 1 : 2);
  return {inputs, output.shape[kRowAxis], window.taps.y, window.stride.y, window.dilation.y, window.padding.top};
}

Slide Layer::columns() const {
  const Window& window = kernel.window;
  const int32_t inputs = input.shape[kColumnAxis] * (window.upscale == Upscale::None ? 1 : 2);
  return {inputs, output.shape[kColumnAxis], window.taps.x, window.stride.x, window.dilation.x, window.padding.left};
}

void Layer::setWeights(Weights weights) {
  kernel.window.taps = weights.taps;
  kernel.weights = std::make_shared<const Weights>(std::move(weights));
}

Weights zeroWeights(int32_t outputs, Yx taps, int32_t inputs) {
  return {outputs, taps, inputs, std::vector<int16_t>(static_cast<size_t>(outputs) * taps.y * taps.x * inputs)};
}

size_t weightIndex(const Weights& weights, int32_t output, Yx tap, int32_t input) {
  const size_t row = (static_cast<size_t>(output) * weights.taps.y) + tap.y;
  return (((row * weights.taps.x) + tap.x) * weights.inputs) + input;
}

Scale divisionBy(int64_t count, DataType type) {
  // A multiplier just above 1 / count pushes ties outwards, and must move nothing else across a boundary. It has 31
  // bits where that is precise enough.
  const auto multiplierAt = [&](int shift) { return ((int64_t{1} << shift) / count) + 1; };
  int shift = 30 + std::bit_width(static_cast<uint64_t>(count - 1));
  const int64_t excess = (multiplierAt(shift) * count) - (int64_t{1} << shift);
  if (excess * (maxValue(type) + 1) * count * (1 + (count % 2)) >= int64_t{1} << shift) ++shift;
  return {static_cast<uint32_t>(multiplierAt(shift)), shift};
}

Layer uniformDepthwise(const Value& input, const Value& output, Yx taps, const std::vector<int16_t>& weights,
                       ChannelScale record) {
  const int32_t depth = output.shape[kChannelAxis];
  Weights all{depth, taps, 1, {}};
  for (int32_t channel = 0; channel < depth; ++channel) {
    all.values.insert(all.values.end(), weights.begin(), weights.end());
  }
  Layer layer{.input = input, .output = output};
  layer.kernel.kind = KernelKind::Depthwise;
  layer.kernel.rounding = Rounding::Natural;
  layer.kernel.channels.assign(depth, record);
  layer.setWeights(std::move(all));
  return layer;
}

Layer withoutDeadWeights(Layer layer) {
  Window& window = layer.kernel.window;
  if (window.upscale != Upscale::None || window.repeatsEdge) return layer;
  TapRange rows = tapsOnInput(layer.rows());
  TapRange columns = tapsOnInput(layer.columns());
  if (rows.first > rows.last || columns.first > columns.last) return layer;
  const std::shared_ptr<const Weights> weights = layer.kernel.weights;
  const int32_t inputs = weights ? narrowToLiveWeights(*weights, rows, columns) : 0;
  const Yx taps{rows.last - rows.first + 1, columns.last - columns.first + 1};
  if (weights && (taps != weights->taps || inputs != weights->inputs)) {
    layer.setWeights(
        rearrangedTaps(*weights, taps, inputs, [&](Yx tap) { return Yx{tap.y + rows.first, tap.x + columns.first}; }));
  }
  if (layer.kernel.kind == KernelKind::Convolution) layer.input = layer.input.sliced(kChannelAxis, 0, inputs);
  window.taps = taps;
  window.padding.top -= rows.first * window.dilation.y;
  window.padding.left -= columns.first * window.dilation.x;
  return layer;
}

Layer withAxesSwapped(Layer layer) {
  const auto swapped = [](Yx pair) { return Yx{pair.x, pair.y}; };
  Window& window = layer.kernel.window;
  window.taps = swapped(window.taps);
  window.stride = swapped(window.stride);
  window.dilation = swapped(window.dilation);
  std::swap(window.padding.top, window.padding.left);
  if (const auto weights = layer.kernel.weights) {
    layer.setWeights(rearrangedTaps(*weights, window.taps, weights->inputs, swapped));
  }
  layer.input = layer.input.transposed({0, kColumnAxis, kRowAxis, kChannelAxis});
  layer.output = layer.output.transposed({0, kColumnAxis, kRowAxis, kChannelAxis});
  return layer;
}

Layer withDilationInWeights(Layer layer) {
  Window& window = layer.kernel.window;
  const Yx kept{window.dilation.y % 2 == 0 ? 2 : 1, window.dilation.x % 2 == 0 ? 2 : 1};
  const Yx gap{window.dilation.y / kept.y, window.dilation.x / kept.x};
  const Yx taps{((window.taps.y - 1) * gap.y) + 1, ((window.taps.x - 1) * gap.x) + 1};
  const auto weights = layer.kernel.weights;
  layer.setWeights(rearrangedTaps(*weights, taps, weights->inputs, [&](Yx tap) {
    return tap.y % gap.y == 0 && tap.x % gap.x == 0 ? Yx{tap.y / gap.y, tap.x / gap.x} : Yx{-1, -1};
  }));
  window.dilation = kept;
  return layer;
}

Layer withPaddingCopied(Builder& builder, Layer layer, bool rowsToo) {
  const Slide rows = layer.rows();
  const Slide columns = layer.columns();
  const Padding added{rowsToo ? std::max(rows.padding, 0) : 0, std::max(columns.padding, 0),
                      rowsToo ? rows.paddingAfter() : 0, columns.paddingAfter()};
  if (added == Padding{}) return layer;
  const Value& input = layer.input;
  Shape shape = input.shape;
  shape[kRowAxis] += added.top + added.bottom;
  shape[kColumnAxis] += added.left + added.right;
  const Value padded = builder.temporary(input.type, shape, input.zeroPoint);
  const int64_t neutral = layer.kernel.kind == KernelKind::MaxPool ? minValue(input.type) : input.zeroPoint;
  const auto fillBorders = [&](const Value& value, int axis, int32_t before, int32_t after) {
    if (before > 0) builder.fill(value.sliced(axis, 0, before), neutral);
    if (after > 0) builder.fill(value.sliced(axis, shape[axis] - after, after), neutral);
    return value.sliced(axis, before, input.shape[axis]);
  };
  const Value middleRows = fillBorders(padded, kRowAxis, added.top, added.bottom);
  builder.copy(input, fillBorders(middleRows, kColumnAxis, added.left, added.right));
  layer.input = padded;
  layer.kernel.window.padding.top -= added.top;
  layer.kernel.window.padding.left -= added.left;
  return layer;
}

}  // namespace lateen
