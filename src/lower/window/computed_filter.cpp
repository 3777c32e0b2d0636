#include "lower/window/computed_filter.h"

#include "lower/movement/pad.h"
#include "lower/pointwise/bits.h"
#include "lower/window/product.h"

namespace lateen {
namespace {

constexpr int64_t kMostShortTerms = 256;  // products of 16 bits with 9 whose sum fits 32

// What each tap sees of the input, in the output's height and width.
std::vector<Value> viewsOfTaps(Builder& builder, const Layer& layer) {
  const Slide y = layer.rows();
  const Slide x = layer.columns();
  Value input = layer.input;
  if (layer.isPadded()) {
    const std::vector<int32_t> margins{0, 0, y.padding, y.paddingAfter(), x.padding, x.paddingAfter(), 0, 0};
    input = builder.temporary(input.type, movement::paddedShape(input.shape, margins), input.zeroPoint);
    movement::padWith(builder, layer.input, margins, input.zeroPoint, input);
  }
  std::vector<Value> views;
  for (int32_t row = 0; row < y.taps; ++row) {
    const Value band = input.sliced(kRowAxis, row * y.dilation, y.outputs, y.stride);
    for (int32_t column = 0; column < x.taps; ++column)
      views.push_back(band.sliced(kColumnAxis, column * x.dilation, x.outputs, x.stride));
  }
  return views;
}

// `weights` is by output channel and tap.
Value depthwiseSums(Builder& builder, const std::vector<Value>& taps, const Value& weights, const Shape& shape) {
  const int32_t depth = taps.front().shape[kChannelAxis];
  const Shape factors{depth, shape[kChannelAxis] / depth};
  const Value byTap = builder.withAdjacentChannels(weights.transposed({1, 0}));
  const auto product = [&](int32_t tap) {
    const Value input = builder.reshape(taps[tap], {shape[0], shape[1], shape[2], depth, 1});
    return pointwise::Wide(builder, pointwise::compute(builder, {.kind = KernelKind::Mul}, input,
                                                       builder.reshape(byTap.at(0, tap), factors), DataType::Int32));
  };
  pointwise::Wide sums = product(0);
  for (int32_t tap = 1; tap < std::ssize(taps); ++tap) sums = product(tap) + sums;
  return builder.reshape(sums.value(), shape);
}

// Each group's windows are laid out as the rows of a matrix. `weights` is by output channel, and then like such a row.
Value matrixSums(Builder& builder, const std::vector<Value>& taps, const Value& weights, const Shape& shape,
                 DataType type) {
  const int32_t length = weights.shape[1];
  const auto depth = static_cast<int32_t>(length / std::ssize(taps));
  const int32_t groups = taps.front().shape[kChannelAxis] / depth;
  const int32_t outputs = shape[kChannelAxis] / groups;
  const int32_t pixels = shape[0] * shape[1] * shape[2];
  require(int64_t{pixels} * length < (1 << 29), kProductOperands, "{} windows have {} elements each", pixels, length);
  const Value sums = builder.temporary(type, {pixels, shape[kChannelAxis]});
  for (int32_t group = 0; group < groups; ++group) {
    const auto inputsOf = [&](int32_t tap) { return taps[tap].sliced(kChannelAxis, group * depth, depth); };
    Value windows = inputsOf(0);
    if (taps.size() > 1) {
      windows = builder.temporary(windows.type, {shape[0], shape[1], shape[2], length}, windows.zeroPoint);
      for (int32_t tap = 0; tap < std::ssize(taps); ++tap)
        builder.copy(inputsOf(tap), windows.sliced(kChannelAxis, tap * depth, depth));
    }
    addComputedProduct(builder, {}, builder.reshape(windows, {pixels, length}),
                       weights.sliced(0, group * outputs, outputs), {}, sums.sliced(1, group * outputs, outputs));
  }
  return builder.reshape(sums, shape);
}

}  // namespace

void addComputedFilter(Builder& builder, const Layer& layer, const ComputedFilter& filter) {
  const Shape& shape = layer.output.shape;
  const auto length = static_cast<int32_t>(filter.weights.elements() / shape[kChannelAxis]);
  Value weights = builder.reshape(filter.weights, {shape[kChannelAxis], length});
  if (byteSize(layer.input.type) == 2) {
    const Value bytes = std::exchange(weights, builder.temporary(DataType::Int16, weights.shape));
    pointwise::scaleInto(builder, {}, bytes, weights);
  }
  const std::vector<Value> taps = viewsOfTaps(builder, layer);
  const bool isLong = filter.hasLongSums && length > kMostShortTerms;
  const Value sums = filter.weights.shape[kChannelAxis] == 1 && !isLong
                         ? depthwiseSums(builder, taps, weights, shape)
                         : matrixSums(builder, taps, weights, shape, isLong ? DataType::Int64 : DataType::Int32);
  const Kernel prototype{
      .rounding = layer.kernel.rounding, .clampMin = layer.kernel.clampMin, .clampMax = layer.kernel.clampMax};
  if (!filter.hasLongSums) {
    pointwise::Wide total(builder, sums);
    if (filter.bias) total = total + pointwise::Wide(builder, filter.bias->withZeroPoint(0));
    return pointwise::rescaleChannels(builder, prototype, total, filter.scales, layer.output);
  }
  pointwise::Long total = pointwise::loadLong(builder, sums);
  if (filter.bias) total = total + pointwise::loadLong(builder, *filter.bias);
  if (byteSize(layer.output.type) == 8) return pointwise::storeLong(builder, total, layer.output);
  require(pointwise::canRescaleLong(filter.scales), kProductOperands, "the sums are shifted by {}",
          filter.scales.front().shift);
  pointwise::rescaleLong(builder, prototype, total, filter.scales, layer.output);
}

}  // namespace lateen
