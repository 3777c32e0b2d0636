#include "reference/products.h"

#include <cstdlib>

#include "base/integers.h"

namespace lateen::reference {
namespace {

// Integer sums run in 32 bits, which vectorises, for as many products as surely fit.
class DotProduct {
 public:
  DotProduct(std::span<const int16_t> left, std::span<const int16_t> right)
      : run_(static_cast<size_t>(INT32_MAX / (largest(left) * largest(right)))) {}
  DotProduct(std::span<const float> /*left*/, std::span<const float> /*right*/) {}

  int64_t operator()(const int16_t* left, const int16_t* right, size_t count) const {
    int64_t total = 0;
    for (size_t first = 0; first < count; first += run_) {
      const size_t end = std::min(count, first + run_);
      int32_t sum = 0;
#pragma clang loop vectorize_width(8) interleave_count(1)
      for (size_t i = first; i < end; ++i) sum += left[i] * right[i];
      total += sum;
    }
    return total;
  }

  float operator()(const float* left, const float* right, size_t count) const {
    float total = 0;
    for (size_t i = 0; i < count; ++i) total += left[i] * right[i];
    return total;
  }

 private:
  static int largest(std::span<const int16_t> values) {
    int most = 1;
    for (const int value : values) most = std::max(most, std::abs(value));
    return most;
  }

  size_t run_ = 1;
};

int32_t samePadding(int32_t size, int32_t kernel, int32_t stride, int32_t dilation) {
  const int64_t reach = ((divideUp<int64_t>(size, stride) - 1) * stride) + (int64_t{kernel - 1} * dilation) + 1;
  require(reach < (1 << 24));
  return static_cast<int32_t>(std::max<int64_t>(reach - size, 0) / 2);
}

size_t tapCount(const Window& window) { return static_cast<size_t>(window.kernel.y) * window.kernel.x; }

}  // namespace

std::vector<int16_t> centred16(const Call& call, size_t index) {
  const Tensor& tensor = call.input(index);
  const int32_t zero = tensor.quantization.zeroPoint();
  require(byteSize(tensor.type) == 1 || (tensor.type == DataType::Int16 && zero == 0));
  require(std::abs(int64_t{zero}) < 256);
  require(std::ranges::all_of(tensor.quantization.zeroPoints, [=](int64_t other) { return other == zero; }));
  const Integers values = call.centred(index);
  return {values.begin(), values.end()};
}

Window makeWindow(const Shape& input, const Shape& output, Yx kernel, const WindowAttributes& attributes) {
  require(input.size() == 4 && output.size() == 4 && input[0] == output[0]);
  require(elementCount(input) > 0 && elementCount(output) > 0);
  const Yx stride = attributes.stride;
  const Yx dilation = attributes.dilation;
  require(std::min({kernel.y, kernel.x, stride.y, stride.x, dilation.y, dilation.x}) > 0);
  Window window{input, output, kernel, stride, dilation};
  if (attributes.padding == PaddingMode::Same) {
    window.padding = {samePadding(input[1], kernel.y, stride.y, dilation.y),
                      samePadding(input[2], kernel.x, stride.x, dilation.x)};
  }
  return window;
}

template <typename T>
Sums<T> multiplyRows(std::span<const T> left, std::span<const T> right, size_t depth) {
  require(depth > 0 && left.size() % depth == 0 && right.size() % depth == 0);
  require(uint64_t{left.size() / depth} * (right.size() / depth) <= (1U << 27));
  const DotProduct dot(left, right);
  Sums<T> sums;
  sums.reserve(left.size() / depth * (right.size() / depth));
  for (size_t row = 0; row < left.size(); row += depth) {
    for (size_t column = 0; column < right.size(); column += depth)
      sums.push_back(dot(&left[row], &right[column], depth));
  }
  return sums;
}

template <typename T>
Sums<T> convolve(const Window& window, const std::vector<T>& input, const std::vector<T>& weights) {
  const size_t inputDepth = window.input[3];
  const size_t outputDepth = window.output[3];
  const size_t length = weights.size() / outputDepth;
  const size_t groupDepth = length / tapCount(window);
  require(groupDepth > 0 && weights.size() == outputDepth * tapCount(window) * groupDepth);
  const size_t groups = inputDepth / groupDepth;
  require(inputDepth % groupDepth == 0 && outputDepth % groups == 0);

  // Rows are filled out with zeros to whole vectors.
  const size_t rowLength = roundUp(length, 8);
  std::vector<T> rows(outputDepth * rowLength);
  for (size_t row = 0; row < outputDepth; ++row) std::copy_n(&weights[row * length], length, &rows[row * rowLength]);

  const DotProduct dot(input, weights);
  Sums<T> sums(static_cast<size_t>(elementCount(window.output)));
  auto next = sums.begin();
  std::vector<T> patch(rowLength);
  for (int64_t pixel = 0; pixel < window.outputPixels(); ++pixel) {
    const T* row = rows.data();
    for (size_t group = 0; group < groups; ++group) {
      std::ranges::fill(patch, T{});
      window.forEachTap(pixel, [&](size_t tap, size_t source) {
        std::copy_n(&input[(source * inputDepth) + (group * groupDepth)], groupDepth, &patch[tap * groupDepth]);
      });
      for (size_t left = outputDepth / groups; left > 0; --left, row += rowLength)
        *next++ = dot(patch.data(), row, rowLength);
    }
  }
  return sums;
}

template <typename T>
Sums<T> convolveDepthwise(const Window& window, const std::vector<T>& input, const std::vector<T>& weights) {
  const size_t depth = window.output[3];
  const size_t multiplier = depth / window.input[3];
  require(depth % window.input[3] == 0 && weights.size() == tapCount(window) * depth);
  Sums<T> sums(static_cast<size_t>(elementCount(window.output)));
  for (int64_t pixel = 0; pixel < window.outputPixels(); ++pixel) {
    auto* sum = sums.data() + (pixel * depth);
    window.forEachTap(pixel, [&](size_t tap, size_t source) {
      const T* values = &input[source * window.input[3]];
      const T* factors = &weights[tap * depth];
      if (multiplier == 1) {
        for (size_t c = 0; c < depth; ++c) sum[c] += values[c] * factors[c];
      } else {
        for (size_t c = 0; c < depth; ++c) sum[c] += values[c / multiplier] * factors[c];
      }
    });
  }
  return sums;
}

template <typename T>
Sums<T> convolveTransposed(const Window& window, const std::vector<T>& input, const std::vector<T>& weights) {
  const size_t inputDepth = window.output[3];
  const size_t outputDepth = window.input[3];
  const size_t taps = tapCount(window);
  require(weights.size() == uint64_t{outputDepth} * taps * inputDepth);
  const DotProduct dot(input, weights);
  Sums<T> sums(static_cast<size_t>(elementCount(window.input)));
  for (int64_t pixel = 0; pixel < window.outputPixels(); ++pixel) {
    const T* values = input.data() + (pixel * inputDepth);
    window.forEachTap(pixel, [&](size_t tap, size_t target) {
      for (size_t c = 0; c < outputDepth; ++c) {
        sums[(target * outputDepth) + c] += dot(values, &weights[((c * taps) + tap) * inputDepth], inputDepth);
      }
    });
  }
  return sums;
}

template Integers multiplyRows(std::span<const int16_t>, std::span<const int16_t>, size_t);
template Integers convolve(const Window&, const std::vector<int16_t>&, const std::vector<int16_t>&);
template Integers convolveDepthwise(const Window&, const std::vector<int16_t>&, const std::vector<int16_t>&);
template Integers convolveTransposed(const Window&, const std::vector<int16_t>&, const std::vector<int16_t>&);
template Floats multiplyRows(std::span<const float>, std::span<const float>, size_t);
template Floats convolve(const Window&, const Floats&, const Floats&);
template Floats convolveDepthwise(const Window&, const Floats&, const Floats&);
template Floats convolveTransposed(const Window&, const Floats&, const Floats&);

}  // namespace lateen::reference
