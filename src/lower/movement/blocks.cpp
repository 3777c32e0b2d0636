// Operators that trade blocks of space for channels or batches: each is a reshape, a transposition and a reshape.

#include "lower/movement/operands.h"
#include "lower/movement/pad.h"

namespace lateen::movement {
namespace {

int32_t exactQuotient(int32_t extent, int64_t divisor) {
  require(divisor > 0 && extent % divisor == 0, kWellFormed, "{} does not divide into blocks of {}", extent, divisor);
  return static_cast<int32_t>(extent / divisor);
}

Value rearranged(Builder& builder, const Value& value, const Shape& split, const std::vector<int>& order,
                 const Shape& joined) {
  return builder.reshape(builder.reshape(value, split).transposed(order), joined);
}

void lowerSpaceAndDepth(Builder& builder, const Operator& op) {
  requireOperands(op, 1);
  const Value input = builder.value(op.inputs[0]);
  require(input.rank() == 4, kWellFormed, "the input is {}", toString(input.shape));
  const Shape& from = input.shape;
  const int32_t block = op.get<BlockAttributes>().blockSize;
  Shape split;
  Shape joined;
  if (op.kind == OpKind::DepthToSpace) {
    const int32_t depth = exactQuotient(exactQuotient(from[3], block), block);
    split = {from[0], from[1], from[2], block, block, depth};
    joined = {from[0], from[1] * block, from[2] * block, depth};
  } else {
    split = {from[0], exactQuotient(from[1], block), block, exactQuotient(from[2], block), block, from[3]};
    joined = {from[0], split[1], split[3], from[3] * block * block};
  }
  defineChecked(builder, op.outputs[0], rearranged(builder, input, split, {0, 1, 3, 2, 4, 5}, joined));
}

// The tensor is a batch, the spatial axes that have blocks, and the rest.
struct BatchBlocks {
  Value input;
  std::vector<int32_t> sizes;
  std::vector<int32_t> margins;  // for every axis

  [[nodiscard]] int spatial() const { return static_cast<int>(sizes.size()); }
};

BatchBlocks batchBlocksOf(Builder& builder, const Operator& op) {
  requireOperands(op, 3);
  BatchBlocks blocks{builder.value(op.inputs[0]), parameters(builder, op, 1)};
  require(blocks.spatial() < blocks.input.rank(), kWellFormed, "{} axes of {} have blocks", blocks.spatial(),
          toString(blocks.input.shape));
  blocks.margins = parameters(builder, op, 2, 2 * blocks.spatial());
  blocks.margins.insert(blocks.margins.begin(), 2, 0);
  blocks.margins.resize(2 * blocks.input.shape.size());
  return blocks;
}

// Takes (batch, y, y in block, x, x in block, rest) to (y in block, x in block, batch, y, x, rest).
std::vector<int> blocksFirstOrder(int spatial, int rank) {
  std::vector<int> order;
  for (int axis = 1; axis <= spatial; ++axis) order.push_back(2 * axis);
  order.push_back(0);
  for (int axis = 1; axis < rank; ++axis) order.push_back(axis <= spatial ? (2 * axis) - 1 : axis + spatial);
  return order;
}

void lowerSpaceToBatch(Builder& builder, const Operator& op) {
  const BatchBlocks blocks = batchBlocksOf(builder, op);
  Value input = blocks.input;
  Shape joined = paddedShape(input.shape, blocks.margins);
  const Shape padded = joined;
  Shape split = joined;
  for (int axis = blocks.spatial(); axis >= 1; --axis) {
    split[axis] = joined[axis] = exactQuotient(joined[axis], blocks.sizes[axis - 1]);
    split.insert(split.begin() + axis + 1, blocks.sizes[axis - 1]);
    joined[0] = checkedExtent(int64_t{joined[0]} * blocks.sizes[axis - 1]);
  }
  requireResult(builder, op.outputs[0], input.type, joined);
  if (padded != input.shape) {
    input = builder.temporary(input.type, padded);
    padWith(builder, blocks.input, blocks.margins, builder.tensor(op.outputs[0]).quantization.zeroPoint(), input);
  }
  builder.define(op.outputs[0],
                 rearranged(builder, input, split, blocksFirstOrder(blocks.spatial(), input.rank()), joined));
}

void lowerBatchToSpace(Builder& builder, const Operator& op) {
  const BatchBlocks blocks = batchBlocksOf(builder, op);
  Shape split = blocks.input.shape;
  Shape joined = split;
  for (int axis = 1; axis <= blocks.spatial(); ++axis) {
    split[0] = joined[0] = exactQuotient(joined[0], blocks.sizes[axis - 1]);
    joined[axis] *= blocks.sizes[axis - 1];
  }
  split.insert(split.begin(), blocks.sizes.begin(), blocks.sizes.end());
  const std::vector<int> forwards = blocksFirstOrder(blocks.spatial(), blocks.input.rank());
  std::vector<int> backwards(forwards.size());
  for (size_t axis = 0; axis < forwards.size(); ++axis) backwards[forwards[axis]] = static_cast<int>(axis);

  Value value = rearranged(builder, blocks.input, split, backwards, joined);
  for (size_t axis = 1; axis <= blocks.sizes.size(); ++axis) {
    const int32_t before = blocks.margins[2 * axis];
    const int32_t after = blocks.margins[(2 * axis) + 1];
    require(before >= 0 && after >= 0, kWellFormed, "the crops are {} and {}", before, after);
    value = value.sliced(static_cast<int>(axis), before, checkedExtent(int64_t{joined[axis]} - before - after));
  }
  defineChecked(builder, op.outputs[0], value);
}

}  // namespace

std::vector<Lowering> blockLowerings() {
  const std::vector<const Rule*> rules{&kWellFormed, &kConstantParameters};
  return {
      {OpKind::DepthToSpace, "DEPTH_TO_SPACE", lowerSpaceAndDepth, {&kWellFormed}, {}},
      {OpKind::SpaceToDepth, "SPACE_TO_DEPTH", lowerSpaceAndDepth, {&kWellFormed}, {}},
      {OpKind::SpaceToBatchNd, "SPACE_TO_BATCH_ND", lowerSpaceToBatch, rules, {}},
      {OpKind::BatchToSpaceNd, "BATCH_TO_SPACE_ND", lowerBatchToSpace, rules, {}},
  };
}

}  // namespace lateen::movement
