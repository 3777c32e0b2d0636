// With constant indices, a scatter is a gather from the old rows and the new ones together.

#include <algorithm>
#include <numeric>

#include "lower/movement/gather.h"
#include "lower/movement/indexed.h"
#include "lower/movement/operands.h"

namespace lateen::movement {
namespace {

constexpr Rule kDistinctIndices{"distinct-indices", "No two updates go to the same place.",
                                "Add the updates that share a place first."};

// The rows of `updates`, and then `more` that are still to be written.
Value followedByRows(Builder& builder, const Value& updates, int32_t more) {
  const Value rows =
      builder.temporary(updates.type, {checkedExtent(int64_t{updates.shape[0]} + more), updates.shape[1]});
  builder.copy(updates, rows.sliced(0, 0, updates.shape[0]));
  return rows;
}

void lowerScatterNd(Builder& builder, const Operator& op) {
  requireOperands(op, 3);
  const Tensor& output = builder.tensor(op.outputs[0]);
  const Shape& layout = builder.tensor(op.inputs[0]).shape;
  const std::vector<int32_t> indices = parameters(builder, op, 0);
  const Value updates = builder.value(op.inputs[1]);
  requireResult(builder, op.outputs[0], updates.type, parameters(builder, op, 2));
  require(!layout.empty() && layout.back() <= output.rank(), kWellFormed, "the indices are {}", toString(layout));
  const int32_t axes = layout.back();
  const auto count = static_cast<int32_t>(std::ssize(indices) / axes);
  const auto depth = static_cast<int32_t>(elementCount(std::span(output.shape).subspan(axes)));
  require(updates.elements() == int64_t{count} * depth, kWellFormed, "the updates are {}", toString(updates.shape));

  std::vector<int32_t> sources(static_cast<size_t>(output.elements() / depth), count);
  for (int32_t update = 0; update < count; ++update) {
    int32_t row = 0;
    for (int32_t axis = 0; axis < axes; ++axis) {
      const int32_t index = indices[(update * axes) + axis];
      require(index >= 0 && index < output.shape[axis], kWellFormed, "an index is {}, of {}", index,
              output.shape[axis]);
      row = (row * output.shape[axis]) + index;
    }
    require(sources[row] == count, kDistinctIndices, "updates {} and {} do", sources[row], update);
    sources[row] = update;
  }
  // The rest is a stored 0, whatever the zero point.
  const Value rows = followedByRows(builder, builder.reshape(updates, {count, depth}), 1);
  builder.fill(rows.at(0, count), 0);
  builder.define(op.outputs[0], builder.reshape(gathered(builder, rows, 0, sources), output.shape));
}

void lowerTosaScatter(Builder& builder, const Operator& op) {
  const Value old = builder.value(op.inputs[0]);
  const Value indices = builder.value(op.inputs[1]);
  const Value updates = builder.value(op.inputs[2]);
  const std::optional<std::vector<int64_t>> known = builder.constantElements(indices);
  if (!known) {
    const Value result = builder.overwritable(old.type, old.shape);
    builder.copy(old, result);
    moveByIndices(builder, KernelKind::Scatter, updates, indices, result);
    return builder.define(op.outputs[0], result);
  }
  const auto count = static_cast<int32_t>(known->size());
  const int32_t entries = old.shape[1];
  const int32_t total = old.shape[0] * entries;
  std::vector<int32_t> sources(total);
  std::iota(sources.begin(), sources.end(), count);
  for (int32_t update = 0; update < count; ++update) {
    const int64_t index = (*known)[update];
    require(index >= 0 && index < entries, kWellFormed, "an index is {}, of {}", index, entries);
    sources[(update / indices.shape[1] * entries) + static_cast<int32_t>(index)] = update;
  }
  const Value rows = followedByRows(builder, builder.reshape(updates, {count, old.shape[2]}), total);
  builder.copy(old, builder.reshape(rows.sliced(0, count, total), old.shape));
  builder.define(op.outputs[0], builder.reshape(gathered(builder, rows, 0, sources), old.shape));
}

}  // namespace

std::vector<Lowering> scatterLowerings() {
  return {
      {OpKind::ScatterNd, "SCATTER_ND", lowerScatterNd, {&kWellFormed, &kConstantParameters, &kDistinctIndices}, ""},
      {OpKind::TosaScatter,
       "TOSA SCATTER",
       lowerTosaScatter,
       {&kWellFormed, &kComputedIndices},
       "A computed index that is out of range counts as the nearer end."}};
}

}  // namespace lateen::movement
