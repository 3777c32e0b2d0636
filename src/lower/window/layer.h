#pragma once

#include <cstdint>
#include <vector>

#include "lower/builder.h"

namespace lateen {

inline constexpr int kRowAxis = 1;
inline constexpr int kColumnAxis = 2;
inline constexpr int kChannelAxis = 3;
inline constexpr int32_t kMaxExtent = 65536;

// One axis of a sliding window. Tap t of output o reads position o * stride + t * dilation - padding.
struct Slide {
  int32_t inputs = 1;
  int32_t outputs = 1;
  int32_t taps = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t padding = 0;

  [[nodiscard]] int32_t extent() const { return ((taps - 1) * dilation) + 1; }
  [[nodiscard]] int32_t span() const { return ((outputs - 1) * stride) + extent(); }
  [[nodiscard]] int32_t paddingAfter() const { return span() > padding + inputs ? span() - padding - inputs : 0; }
  [[nodiscard]] bool isPadded() const { return padding > 0 || paddingAfter() > 0; }
};

// A convolution, depthwise convolution or pool between two NHWC values, free of the hardware's limits.
//
// `kernel` has no views, and of its padding only the top and left count, which may be negative: whatever a window
// covers outside the input is padding. An AveragePool divides by the number of real elements, whatever its `scale`.
struct Layer {
  Kernel kernel;
  Value input;
  Value output;

  [[nodiscard]] Slide rows() const;
  [[nodiscard]] Slide columns() const;
  [[nodiscard]] bool isPadded() const { return rows().isPadded() || columns().isPadded(); }
  void setWeights(Weights weights);  // and the window's taps
};

Weights zeroWeights(int32_t outputs, Yx taps, int32_t inputs);
size_t weightIndex(const Weights& weights, int32_t output, Yx tap, int32_t input = 0);

// With natural rounding, this divides a sum of `count` elements of that type, with ties away from zero.
Scale divisionBy(int64_t count, DataType type);

// A depthwise layer that gives each channel the same weights, in raster order, and the same record.
Layer uniformDepthwise(const Value& input, const Value& output, Yx taps, const std::vector<int16_t>& weights,
                       ChannelScale record);

// Each returns a layer with the same result.
Layer withoutDeadWeights(Layer layer);  // border taps that are zero or see only padding; unused last input channels
Layer withAxesSwapped(Layer layer);
Layer withDilationInWeights(Layer layer);
Layer withPaddingCopied(Builder& builder, Layer layer, bool rowsToo);  // not for an average

}  // namespace lateen
