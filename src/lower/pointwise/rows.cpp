#include "lower/pointwise/rows.h"

#include <algorithm>

#include "base/integers.h"

namespace lateen::pointwise {
namespace {

// Enough to fill the bursts of the kernels that work on one value for each row, and few enough for thin stripes.
constexpr int32_t kWidestGrid = 16;
// What a second pooling kernel must save, in steps of the MAC array.
constexpr int64_t kStepsWorthAKernel = 64;

// Windows of `lanes` channels that cover a row, `step` elements apart. They may overlap.
struct Cover {
  int32_t taps;
  int32_t lanes;
  int32_t step;

  [[nodiscard]] int64_t poolingSteps() const { return int64_t{std::max(taps, 4)} * divideUp(lanes, 8); }
};

Value poolRows(Builder& builder, const Value& rows, const Cover& cover) {
  const int32_t count = rows.shape[0];
  Value result = builder.temporary(rows.type, {count, 1, cover.lanes});
  Kernel kernel;
  kernel.kind = KernelKind::MaxPool;
  kernel.input = {.buffer = rows.buffer,
                  .type = rows.type,
                  .offset = rows.offset,
                  .shape = {count, cover.taps, cover.lanes},
                  .strideY = rows.strides[0],
                  .strideX = int64_t{cover.step} * byteSize(rows.type)};
  kernel.output = result.view();
  kernel.window.taps = {1, cover.taps};
  builder.add(kernel);
  return result.at(1, 0);
}

}  // namespace

Value asRowGrid(Builder& builder, const Value& rows) {
  const int32_t count = rows.shape[0];
  int32_t width = std::min(count, kWidestGrid);
  while (count % width != 0) --width;
  return builder.reshape(builder.withAdjacentChannels(rows), {count / width, width, rows.shape[1]});
}

// The NPU pools across positions, so a row's elements become positions. With one channel, seven lanes of eight would
// idle; a first pass over several channels leaves few elements for that.
Value rowMaxima(Builder& builder, const Value& grid) {
  const int32_t count = grid.shape[0] * grid.shape[1];
  const int32_t depth = grid.shape[2];
  Value rows = builder.reshape(grid, {count, depth});
  const auto single = [](int32_t elements) { return Cover{elements, 1, 1}; };
  std::optional<Cover> best;
  int64_t leastSteps = single(depth).poolingSteps() - divideUp(kStepsWorthAKernel, count);
  for (int32_t step = 2; step <= std::min(depth / 2, 32); ++step) {
    const Cover cover{depth / step, step + (depth % step), step};
    const int64_t steps = cover.poolingSteps() + single(cover.lanes).poolingSteps();
    if (steps >= leastSteps) continue;
    leastSteps = steps;
    best = cover;
  }
  if (best) rows = poolRows(builder, rows, *best);
  const Value maxima = poolRows(builder, rows, single(rows.shape[1]));
  return builder.reshape(maxima, {grid.shape[0], grid.shape[1], 1}).withZeroPoint(grid.zeroPoint);
}

Value rowSums(Builder& builder, const Value& grid) {
  Value sums = builder.temporary(DataType::Int32, {grid.shape[0], grid.shape[1], 1});
  Kernel kernel;
  kernel.kind = KernelKind::ReduceSum;
  kernel.wideAccumulators = grid.type == DataType::Int16;
  kernel.input = grid.view();
  kernel.output = sums.view();
  builder.add(kernel);
  return sums;
}

}  // namespace lateen::pointwise
