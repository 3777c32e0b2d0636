// Operators whose results are parts of their input. None moves data by itself.

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/integers.h"
#include "lower/movement/operands.h"

namespace lateen::movement {
namespace {

Value checkedSlice(const Value& value, int axis, int64_t begin, int64_t count) {
  require(begin >= 0 && count > 0 && begin + count <= value.shape[axis], kWellFormed,
          "{} elements from index {} are taken from {}", count, begin, value.shape[axis]);
  return value.sliced(axis, static_cast<int32_t>(begin), static_cast<int32_t>(count));
}

void lowerSlice(Builder& builder, const Operator& op) {
  requireOperands(op, 3);
  Value value = builder.value(op.inputs[0]);
  const std::vector<int32_t> begins = parameters(builder, op, 1, value.rank());
  const std::vector<int32_t> sizes = parameters(builder, op, 2, value.rank());
  for (int axis = 0; axis < value.rank(); ++axis) {
    const int64_t begin = begins[axis];
    value = checkedSlice(value, axis, begin, sizes[axis] == -1 ? value.shape[axis] - begin : sizes[axis]);
  }
  defineChecked(builder, op.outputs[0], value);
}

// As in Python, an index may count from the end, and is then clipped.
int64_t clippedIndex(int64_t index, int32_t extent, int64_t step) {
  const int64_t lowest = step > 0 ? 0 : -1;
  return std::clamp(index < 0 ? index + extent : index, lowest, lowest + extent);
}

void lowerStridedSlice(Builder& builder, const Operator& op) {
  requireOperands(op, 4);
  Value value = builder.value(op.inputs[0]);
  const auto masks = op.get<StridedSliceAttributes>();
  const std::vector<int32_t> begins = parameters(builder, op, 1);
  const int entries = static_cast<int>(begins.size());
  const std::vector<int32_t> ends = parameters(builder, op, 2, entries);
  const std::vector<int32_t> steps = parameters(builder, op, 3, entries);
  require(entries < 32, kWellFormed, "there are {} indices", entries);

  const uint32_t all = (1U << entries) - 1;
  const uint32_t ellipsis = static_cast<uint32_t>(masks.ellipsisMask) & all;
  const uint32_t noAxis = ellipsis | (static_cast<uint32_t>(masks.newAxisMask) & all);
  const int named = entries - std::popcount(noAxis);
  require(named <= value.rank() && std::popcount(ellipsis) <= 1, kWellFormed, "{} indices select from rank {}", entries,
          value.rank());

  // New and shrunk axes have extent 1, so the output's own shape settles them.
  int axis = 0;
  for (int entry = 0; entry < entries; ++entry) {
    const auto has = [&](auto mask) { return ((static_cast<uint32_t>(mask) >> entry) & 1U) != 0; };
    if (has(ellipsis)) axis += value.rank() - named;
    if (has(noAxis)) continue;
    const int32_t extent = value.shape[axis];
    const int64_t step = steps[entry];
    require(step != 0, kWellFormed, "a step is 0");
    const int64_t first = step > 0 ? 0 : extent - 1;
    const int64_t begin = has(masks.beginMask) ? first : clippedIndex(begins[entry], extent, step);
    if (has(masks.shrinkAxisMask)) {
      value = checkedSlice(value, axis++, begin, 1);
      continue;
    }
    const int64_t past = step > 0 ? extent : -1;
    const int64_t end =
        has(masks.endMask) ? past : clippedIndex(ends[entry] + (masks.endIsOffset ? begin : 0), extent, step);
    const int64_t distance = std::max<int64_t>(0, step > 0 ? end - begin : begin - end);
    value = value.sliced(axis++, static_cast<int32_t>(begin), checkedExtent(divideUp(distance, std::abs(step))),
                         steps[entry]);
  }
  defineChecked(builder, op.outputs[0], value);
}

void splitInto(Builder& builder, const Operator& op, const Value& input, int axis, const std::vector<int32_t>& sizes) {
  int64_t begin = 0;
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    defineChecked(builder, op.outputs[i], checkedSlice(input, axis, begin, sizes[i]));
    begin += sizes[i];
  }
  require(begin == input.shape[axis], kWellFormed, "the parts cover {} of {}", begin, input.shape[axis]);
}

void lowerSplit(Builder& builder, const Operator& op) {
  requireOperands(op, 2, op.outputs.size());
  const Value input = builder.value(op.inputs[1]);
  const int axis = axisWithin(parameters(builder, op, 0, 1).front(), input.rank());
  splitInto(builder, op, input, axis,
            std::vector(op.outputs.size(), input.shape[axis] / static_cast<int32_t>(op.outputs.size())));
}

void lowerSplitV(Builder& builder, const Operator& op) {
  requireOperands(op, 3, op.outputs.size());
  const Value input = builder.value(op.inputs[0]);
  const int axis = axisWithin(parameters(builder, op, 2, 1).front(), input.rank());
  std::vector<int32_t> sizes = parameters(builder, op, 1, static_cast<int>(op.outputs.size()));
  int64_t rest = input.shape[axis];
  for (const int32_t size : sizes) rest -= std::max(size, 0);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = checkedExtent(rest);
  splitInto(builder, op, input, axis, sizes);
}

void lowerUnpack(Builder& builder, const Operator& op) {
  requireOperands(op, 1, op.outputs.size());
  const Value input = builder.value(op.inputs[0]);
  splitInto(builder, op, input, axisWithin(op.get<AxisAttributes>().axis, input.rank()),
            std::vector<int32_t>(op.outputs.size(), 1));
}

}  // namespace

std::vector<Lowering> sliceLowerings() {
  constexpr std::string_view kInPlace = "Readers use the input where it is.";
  const std::vector<const Rule*> rules{&kWellFormed, &kConstantParameters};
  return {
      {OpKind::Slice, "SLICE", lowerSlice, rules, kInPlace},
      {OpKind::StridedSlice, "STRIDED_SLICE", lowerStridedSlice, rules, "Every mask, and steps of either sign."},
      {OpKind::Split, "SPLIT", lowerSplit, rules, kInPlace},
      {OpKind::SplitV, "SPLIT_V", lowerSplitV, rules, kInPlace},
      {OpKind::Unpack, "UNPACK", lowerUnpack, {&kWellFormed}, kInPlace},
  };
}

}  // namespace lateen::movement
