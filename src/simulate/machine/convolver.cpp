#include "simulate/machine/convolver.h"

#include <algorithm>
#include <array>

namespace lateen::machine {
namespace {

// So many products of a digit and a weight always fit 32 bits.
constexpr size_t kProductsPerSum = 16384;

// Two patches against four filters, in a form that compilers turn into multiply-add instructions.
std::array<int32_t, 8> dotProducts(const int16_t* patches, const int16_t* filters, size_t stride, size_t count) {
  std::array<int32_t, 8> sums{};
#pragma clang loop vectorize_width(8) interleave_count(1)
  for (size_t i = 0; i < count; ++i) {
#pragma clang loop unroll(full)
    for (size_t pair = 0; pair < 8; ++pair) {
      sums[pair] += patches[(pair / 4 * stride) + i] * filters[(pair % 4 * stride) + i];
    }
  }
  return sums;
}

}  // namespace

Convolver::Convolver(const Window& window, const Plane& input, const Hwc& output, std::span<const int16_t> weights)
    : window_(window), output_(output), weights_(weights) {
  paddedShape_ = {input.shape.h + window_.padBefore.y + window_.padAfter.y,
                  input.shape.w + window_.padBefore.x + window_.padAfter.x, input.shape.c};
  int32_t magnitudes = 0;
  for (const int32_t value : input.values) magnitudes |= value < 0 ? -value : value;
  const bool isWide = magnitudes > UINT8_MAX;
  digits_.assign(isWide ? 2 : 1, std::vector<int16_t>(static_cast<size_t>(paddedShape_.elements())));
  const size_t rowSize = static_cast<size_t>(input.shape.w) * input.shape.c;
  for (int32_t y = 0; y < input.shape.h; ++y) {
    const int32_t* values = input.pixel(y, 0);
    const size_t first =
        ((static_cast<size_t>(y + window_.padBefore.y) * paddedShape_.w) + window_.padBefore.x) * input.shape.c;
    for (size_t i = 0; i < rowSize; ++i)
      digits_[0][first + i] = static_cast<int16_t>(isWide ? values[i] & 255 : values[i]);
    if (!isWide) continue;
    for (size_t i = 0; i < rowSize; ++i) digits_[1][first + i] = static_cast<int16_t>(values[i] >> 8);
  }
}

const int16_t* Convolver::digitsAt(size_t digit, int32_t y, int32_t x, Yx tap) const {
  const int32_t row = (y * window_.stride.y) + (tap.y * window_.dilation.y);
  const int32_t column = (x * window_.stride.x) + (tap.x * window_.dilation.x);
  return &digits_[digit][((static_cast<size_t>(row) * paddedShape_.w) + column) * paddedShape_.c];
}

void Convolver::convolveRow(int32_t y, std::span<int64_t> row) const {
  const Yx taps = window_.taps();
  const auto outputs = static_cast<size_t>(output_.c);
  const size_t size = filterSize(taps, paddedShape_.c);
  // Without dilation, a row of taps is one run of values.
  const int32_t tapsAtOnce = window_.dilation.x == 1 ? taps.x : 1;
  const size_t run = static_cast<size_t>(tapsAtOnce) * paddedShape_.c;
  // The two patches are two neighbouring pixels, or the two digits of one.
  const bool isWide = digits_.size() == 2;
  const int32_t width = output_.w;
  std::vector<int16_t> patches(2 * size);
  std::vector<int64_t> sums(2 * roundUp(outputs, 4));
  const std::array halves{std::span(sums).first(outputs), std::span(sums).subspan(sums.size() / 2, outputs)};
  for (int32_t x = 0; x < width; x += isWide ? 1 : 2) {
    for (size_t patch = 0; patch < 2; ++patch) {
      const int32_t column = isWide || patch == 0 ? x : std::min(x + 1, width - 1);
      int16_t* next = &patches[patch * size];
      for (int32_t tapY = 0; tapY < taps.y; ++tapY) {
        for (int32_t tapX = 0; tapX < taps.x; tapX += tapsAtOnce) {
          next = std::copy_n(digitsAt(isWide ? patch : 0, y, column, {tapY, tapX}), run, next);
        }
      }
    }
    std::ranges::fill(sums, 0);
    for (size_t channel = 0; channel < outputs; channel += 4) {
      for (size_t first = 0; first < size; first += kProductsPerSum) {
        const std::array<int32_t, 8> products = dotProducts(&patches[first], &weights_[(channel * size) + first], size,
                                                            std::min(kProductsPerSum, size - first));
        for (size_t pair = 0; pair < 8; ++pair)
          sums[(pair / 4 * (sums.size() / 2)) + channel + (pair % 4)] += products[pair];
      }
    }
    int64_t* results = &row[x * outputs];
    for (size_t c = 0; c < outputs; ++c) results[c] = halves[0][c] + (isWide ? halves[1][c] * 256 : 0);
    if (!isWide && x + 1 < width) std::ranges::copy(halves[1], results + outputs);
  }
}

void Convolver::depthwiseRow(int32_t y, std::span<int64_t> row) const {
  const Yx taps = window_.taps();
  const auto depth = static_cast<size_t>(output_.c);
  std::vector<int32_t> sums(depth);
  std::ranges::fill(row, 0);
  for (size_t digit = 0; digit < digits_.size(); ++digit) {
    for (int32_t x = 0; x < output_.w; ++x) {
      std::ranges::fill(sums, 0);
      const int16_t* weights = weights_.data();
      for (int32_t tapY = 0; tapY < taps.y; ++tapY) {
        for (int32_t tapX = 0; tapX < taps.x; ++tapX, weights += depth) {
          const int16_t* values = digitsAt(digit, y, x, {tapY, tapX});
          for (size_t c = 0; c < depth; ++c) sums[c] += values[c] * weights[c];
        }
      }
      for (size_t c = 0; c < depth; ++c) row[(x * depth) + c] += int64_t{sums[c]} * (digit == 0 ? 1 : 256);
    }
  }
}

}  // namespace lateen::machine
