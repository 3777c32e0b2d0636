#include "lower/window/resampling.h"

#include <algorithm>
#include <utility>

#include "lower/window/operands.h"
#include "lower/window/pieces.h"
#include "lower/window/pooling.h"

namespace lateen {
namespace {

constexpr int32_t kLargestResize = 32768;
constexpr int32_t kLongestPeriod = 64;

// Evenly spaced inputs, or with a step of zero one input, that go to evenly spaced outputs.
struct PickRun {
  Progression from;
  Progression to;
};

std::vector<PickRun> pickRuns(const std::vector<int32_t>& picks, int32_t period) {
  const auto size = static_cast<int32_t>(picks.size());
  std::vector<PickRun> runs;
  for (int32_t phase = 0; phase < period; ++phase) {
    for (int32_t begin = phase; begin < size;) {
      const int32_t step = begin + period < size ? picks[begin + period] - picks[begin] : 1;
      int32_t count = 1;
      while (begin + (count * period) < size && picks[begin + (count * period)] == picks[begin] + (count * step))
        ++count;
      runs.push_back({{picks[begin], count, step}, {begin, count, period}});
      begin += count * period;
    }
  }
  return runs;
}

// How often each input is picked in turn, or zero if the picks are less regular.
int32_t wholeRepeats(const std::vector<int32_t>& picks, int32_t inputs) {
  const auto size = static_cast<int32_t>(picks.size());
  if (size % inputs != 0) return 0;
  for (int32_t index = 0; index < size; ++index) {
    if (picks[index] != index / (size / inputs)) return 0;
  }
  return size / inputs;
}

}  // namespace

void requireResize(const Builder& builder, const Operator& op) {
  requireOperands(op, 1);
  const Tensor& input = builder.tensor(op.inputs[0]);
  const Tensor& output = builder.tensor(op.outputs[0]);
  requireImages(input, output);
  const auto requireShapes = [&](bool condition, const Rule& rule) {
    require(condition, rule, "the input is {} and the output {}", toString(input.shape), toString(output.shape));
  };
  requireShapes(input.shape[kChannelAxis] == output.shape[kChannelAxis], kWindowOperands);
  requireShapes(std::max({input.shape[1], input.shape[2], output.shape[1], output.shape[2]}) <= kLargestResize,
                kResizeExtent);
  if (op.hasInput(1) && builder.tensor(op.inputs[1]).isConstant()) {
    const std::vector<int64_t> size{output.shape[kRowAxis], output.shape[kColumnAxis]};
    require(builder.tensor(op.inputs[1]).integers() == size, kWindowOperands, "the size is not that of the output, {}",
            toString(output.shape));
  }
}

Value pickedAlong(Builder& builder, const Value& from, int axis, const std::vector<int32_t>& picks) {
  Shape shape = from.shape;
  shape[axis] = static_cast<int32_t>(picks.size());
  if (const int32_t repeats = wholeRepeats(picks, from.shape[axis]); repeats > 0) {
    Value repeated = from;
    repeated.shape.insert(repeated.shape.begin() + axis + 1, repeats);
    repeated.strides.insert(repeated.strides.begin() + axis + 1, 0);
    return builder.reshape(repeated, shape);
  }
  std::vector<PickRun> fewest = pickRuns(picks, 1);
  for (int32_t period = 2; period <= kLongestPeriod && period < std::ssize(fewest); ++period) {
    if (std::vector<PickRun> runs = pickRuns(picks, period); runs.size() < fewest.size()) fewest = std::move(runs);
  }
  if (fewest.size() == 1) return fewest.front().from.of(from, axis);
  const Value result = builder.temporary(from.type, shape, from.zeroPoint);
  for (const PickRun& run : fewest) builder.copy(run.from.of(from, axis), run.to.of(result, axis));
  return result;
}

Value enlarged(Builder& builder, Value image, int32_t side) {
  for (; side > 1; side /= 2) {
    const Shape& shape = image.shape;
    Layer layer{.input = image};
    layer.output = builder.temporary(image.type, {shape[0], 2 * shape[1], 2 * shape[2], shape[3]}, image.zeroPoint);
    layer.kernel.window.upscale = Upscale::Nearest;
    image = layer.output;
    addAveragePool(builder, std::move(layer));
  }
  return image;
}

}  // namespace lateen
