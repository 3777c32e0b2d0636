#include "lower/window/folding.h"

#include <algorithm>
#include <utility>

#include "base/integers.h"
#include "lower/window/effort.h"
#include "lower/window/pieces.h"

namespace lateen {
namespace {

constexpr int32_t kThinDepth = 16;
constexpr int32_t kSliceDepth = 32;  // of the input channels that the MAC array takes at once
// Smaller layers need not be run in stripes, so their rows may be laid side by side.
constexpr int64_t kSmallLayerElements = 8192;

std::optional<Value> pixelsInChannels(const Value& value, int32_t pixels) {
  const Shape& shape = value.shape;
  if (shape[kColumnAxis] % pixels != 0 || int64_t{shape[kChannelAxis]} * pixels > kMaxExtent) return std::nullopt;
  const std::optional<Value> folded = value.reshaped({shape[0], shape[1], shape[2] / pixels, shape[3] * pixels});
  // Pixels of one channel may lie apart, and channels may not.
  return folded && folded->at(0, 0).isFeatureMap() ? folded : std::nullopt;
}

// `group` adjacent output pixels become one, as do the input pixels that they advance by.
std::optional<Layer> withPixelsGrouped(const Layer& layer, int32_t group) {
  const Slide columns = layer.columns();
  const int32_t lanes = group * columns.stride;
  const std::optional<Value> input = pixelsInChannels(layer.input, lanes);
  const std::optional<Value> output = pixelsInChannels(layer.output, group);
  if (lanes == 1 || !input || !output) return std::nullopt;

  const int32_t before = -divideDown(-columns.padding, lanes);
  const int32_t lead = (before * lanes) - columns.padding;
  const Weights& old = *layer.kernel.weights;
  const Yx taps{old.taps.y, divideUp(lead + ((group - 1) * columns.stride) + columns.extent(), lanes)};
  Weights weights = zeroWeights(old.outputs * group, taps, old.inputs * lanes);
  Layer grouped{layer.kernel, *input, *output};
  grouped.kernel.channels.clear();
  for (int32_t channel = 0; channel < weights.outputs; ++channel) {
    const int32_t source = channel % old.outputs;
    grouped.kernel.channels.push_back(layer.kernel.channels[source]);
    for (int32_t y = 0; y < taps.y; ++y) {
      for (int32_t x = 0; x < old.taps.x; ++x) {
        const int32_t pixel = lead + (channel / old.outputs * columns.stride) + (x * columns.dilation);
        std::copy_n(&old.values[weightIndex(old, source, {y, x})], old.inputs,
                    &weights.values[weightIndex(weights, channel, {y, 0}, pixel * old.inputs)]);
      }
    }
  }
  grouped.setWeights(std::move(weights));
  grouped.kernel.window.stride.x = 1;
  grouped.kernel.window.dilation.x = 1;
  grouped.kernel.window.padding.left = before;
  return grouped;
}

// Each row of a window becomes one deep pixel, through a view whose pixels overlap. The columns must be unpadded.
Layer withWindowRowsAsPixels(Layer layer) {
  const Slide columns = layer.columns();
  Value& input = layer.input;
  input = input.sliced(kColumnAxis, -columns.padding, columns.outputs, columns.stride);
  input.shape[kChannelAxis] *= columns.taps;
  input.strides[kChannelAxis] = byteSize(input.type);
  Weights weights = *layer.kernel.weights;
  weights.inputs *= columns.taps;
  weights.taps.x = 1;
  layer.setWeights(std::move(weights));
  layer.kernel.window.stride.x = 1;
  layer.kernel.window.padding.left = 0;
  return layer;
}

// Copies each window into one deep pixel, which leaves a pointwise convolution.
Layer withWindowsGathered(Builder& builder, Layer layer) {
  layer = withPaddingCopied(builder, std::move(layer), true);
  const Slide rows = layer.rows();
  const Slide columns = layer.columns();
  Value windows = layer.input.sliced(kRowAxis, -rows.padding, rows.outputs, rows.stride)
                      .sliced(kColumnAxis, -columns.padding, columns.outputs, columns.stride);
  windows.shape.insert(windows.shape.begin() + kChannelAxis, {rows.taps, columns.taps});
  windows.strides.insert(windows.strides.begin() + kChannelAxis, {layer.input.strides[kRowAxis] * rows.dilation,
                                                                  layer.input.strides[kColumnAxis] * columns.dilation});
  Weights weights = *layer.kernel.weights;
  weights.inputs *= rows.taps * columns.taps;
  weights.taps = {1, 1};
  layer.input = builder.withAdjacentChannels(
      builder.reshape(windows, {windows.shape[0], rows.outputs, columns.outputs, weights.inputs}));
  layer.kernel.window = {};
  layer.setWeights(std::move(weights));
  return layer;
}

class ShapeChoice {
 public:
  ShapeChoice(const Accelerator& accelerator, const Layer& layer)
      : accelerator_(accelerator), best_(layer), least_(layerEffort(accelerator, layer) * 19 / 20) {}

  bool offer(const Layer& layer, int64_t extraEffort = 0) {
    const int64_t effort = layerEffort(accelerator_, layer) + extraEffort;
    if (effort >= least_) return false;
    best_ = layer;
    least_ = effort;
    return true;
  }
  [[nodiscard]] const Layer& best() const { return best_; }

 private:
  Accelerator accelerator_;
  Layer best_;
  int64_t least_;  // the layer as it stands gets a margin, since these prices are rough
};

Layer withCheapestColumns(Builder& builder, const Layer& layer) {
  const Accelerator& accelerator = builder.options().accelerator;
  const Slide columns = layer.columns();
  const Shape& shape = layer.input.shape;
  const int32_t depth = shape[kChannelAxis];
  ShapeChoice choice(accelerator, layer);
  for (const int32_t group : {1, 2, 4, 8}) {
    if (group > 1 && depth >= kThinDepth && layer.output.shape[kChannelAxis] >= kThinDepth) break;
    if (const std::optional<Layer> grouped = withPixelsGrouped(layer, group)) choice.offer(*grouped);
  }
  if (columns.taps == 1 || columns.dilation > 1 || int64_t{depth} * columns.taps > kMaxExtent) return choice.best();
  if (!columns.isPadded()) {
    if (pixelsInChannels(layer.input, columns.inputs)) choice.offer(withWindowRowsAsPixels(layer));
    return choice.best();
  }
  Layer padded = layer;
  padded.input = denseValue(layer.input.buffer, layer.input.type, {shape[0], shape[1], columns.span(), depth});
  padded.kernel.window.padding.left = 0;
  const int64_t copyEffort =
      elementwiseEffort(accelerator, int64_t{shape[0]} * shape[1], shape[2] * depth) + (2 * kEffortPerKernel);
  // The copy takes SRAM as well, which only a clear gain is worth.
  if (!choice.offer(withWindowRowsAsPixels(padded), 2 * copyEffort)) return choice.best();
  return withWindowRowsAsPixels(withPaddingCopied(builder, layer, false));
}

bool gainsFromGathering(const Accelerator& accelerator, const Layer& layer, const Layer& rival) {
  const Weights& weights = *layer.kernel.weights;
  const int64_t depth = int64_t{weights.inputs} * weights.taps.y * weights.taps.x;
  if (depth > kMaxExtent) return false;
  Layer pointwise = layer;
  pointwise.kernel.window = {};
  const Shape& shape = layer.output.shape;
  pointwise.input = denseValue({}, layer.input.type, {shape[0], shape[1], shape[2], static_cast<int32_t>(depth)});
  const int64_t windowRows = pointwise.input.elements() / depth * weights.taps.y;
  const int64_t copyEffort = elementwiseEffort(accelerator, windowRows, weights.inputs * weights.taps.x) +
                             (std::min(weights.taps.y, layer.rows().outputs) * kEffortPerKernel);
  return layerEffort(accelerator, pointwise) + (copyEffort * (layer.isPadded() ? 2 : 1)) <
         layerEffort(accelerator, rival);
}

// A single column leaves half of a wide MAC array idle.
Layer withCheapestOrientation(const Accelerator& accelerator, Layer layer) {
  if (layer.output.shape[kColumnAxis] > 1 || layer.output.shape[kRowAxis] == 1) return layer;
  if (layer.input.elements() + layer.output.elements() > kSmallLayerElements) return layer;
  ShapeChoice choice(accelerator, layer);
  choice.offer(withAxesSwapped(layer));
  return choice.best();
}

}  // namespace

Layer withCheapestShape(Builder& builder, Layer layer) {
  const Window window = layer.kernel.window;
  if (window.upscale != Upscale::None || window.repeatsEdge) return layer;
  if (!builder.options().optimisations.has(Optimisation::ReshapeLayers)) return layer;
  const Accelerator& accelerator = builder.options().accelerator;
  if (layer.kernel.kind == KernelKind::Convolution) {
    const bool hasLongStride = std::max(window.stride.y, window.stride.x) > kMaxStride;
    const bool isThin = layer.input.shape[kChannelAxis] < kThinDepth || layer.output.shape[kChannelAxis] < 8;
    const bool leavesSliceUnfilled = window.taps.x > 1 && layer.input.shape[kChannelAxis] % kSliceDepth != 0;
    if (hasLongStride || isThin || leavesSliceUnfilled) {
      Layer folded = withCheapestColumns(builder, layer);
      if (hasLongStride && gainsFromGathering(accelerator, layer, folded)) return withWindowsGathered(builder, layer);
      layer = std::move(folded);
    }
  }
  return withCheapestOrientation(accelerator, std::move(layer));
}

}  // namespace lateen
