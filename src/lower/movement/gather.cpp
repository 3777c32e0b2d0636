#include <algorithm>

#include "lower/loop_nest.h"
#include "lower/movement/operands.h"
#include "lower/shuffle.h"

namespace lateen::movement {
namespace {

constexpr Rule kNoBatchDimensions{"no-batch-dimensions", "The same indices hold for the whole batch.",
                                  "Gather from each item of the batch with an operator of its own."};

// Evenly spaced indices, which one slice can take.
struct IndexRun {
  int32_t position;  // in the output
  int32_t first;
  int32_t count = 1;
  int32_t step = 1;
};

std::vector<IndexRun> runsOf(const std::vector<int32_t>& indices) {
  std::vector<IndexRun> runs{{0, indices.front()}};
  for (size_t i = 1; i < indices.size(); ++i) {
    IndexRun& run = runs.back();
    const int32_t step = indices[i] - indices[i - 1];
    if (run.count == 1 || step == run.step) {
      run.step = step;
      ++run.count;
    } else {
      runs.push_back({static_cast<int32_t>(i), indices[i]});
    }
  }
  return runs;
}

Value gathered(Builder& builder, const Value& input, int axis, const std::vector<int32_t>& indices) {
  const std::vector<IndexRun> runs = runsOf(indices);
  const auto source = [&](const IndexRun& run) { return input.sliced(axis, run.first, run.count, run.step); };
  if (runs.size() == 1) return source(runs.front());

  Shape shape = input.shape;
  shape[axis] = static_cast<int32_t>(indices.size());
  Value output = builder.temporary(input.type, shape);
  const auto place = [&](const IndexRun& run) { return output.sliced(axis, run.position, run.count); };
  if (axis == input.rank() - 1) {
    double cost = 0;
    for (const IndexRun& run : runs) {
      const Value from = source(run);
      cost += tileElementwise(loopNestOf(place(run), &from, nullptr)).cost;
    }
    if (pickByConvolution(builder, input, indices, output, cost)) return output;
  }
  for (const IndexRun& run : runs) builder.copy(source(run), place(run));
  return output;
}

void lowerGather(Builder& builder, const Operator& op) {
  requireOperands(op, 2);
  const Value input = builder.value(op.inputs[0]);
  const auto attributes = op.get<AxisAttributes>();
  const int axis = axisWithin(attributes.axis, input.rank());
  const std::vector<int32_t> indices = parameters(builder, op, 1);
  require(attributes.batchDimensions == 0, kNoBatchDimensions, "{} axes are batches", attributes.batchDimensions);
  const auto [lowest, highest] = std::ranges::minmax(indices);
  require(lowest >= 0 && highest < input.shape[axis], kWellFormed, "indices from {} to {} select from {}", lowest,
          highest, input.shape[axis]);

  const Tensor& output = builder.tensor(op.outputs[0]);
  require(output.type == input.type && output.elements() == input.elements() / input.shape[axis] * std::ssize(indices),
          kWellFormed, "the output is {} {}", toString(output.type), toString(output.shape));
  builder.define(op.outputs[0], builder.reshape(gathered(builder, input, axis, indices), output.shape));
}

}  // namespace

std::vector<Lowering> gatherLowerings() {
  return {
      {OpKind::Gather,
       "GATHER",
       lowerGather,
       {&kWellFormed, &kConstantParameters, &kNoBatchDimensions},
       "Evenly spaced indices make a slice. Others along the last axis make a convolution with weights of 0 and 1."}};
}

}  // namespace lateen::movement
