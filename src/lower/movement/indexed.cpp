#include "lower/movement/indexed.h"

#include <algorithm>

#include "kernels/check.h"
#include "lower/pointwise/arithmetic.h"

namespace lateen::movement {
namespace {

// As int32 and within the entries, so that no transfer leaves its buffer. With `joinsBatches` they count from the start
// of the first batch.
Value safeIndices(Builder& builder, const Value& indices, int32_t entries, bool joinsBatches) {
  const int32_t batches = indices.shape[0];
  const int32_t batchStride = joinsBatches ? entries : 0;
  if (std::optional<std::vector<int64_t>> known = builder.constantElements(indices)) {
    for (int64_t at = 0; at < std::ssize(*known); ++at)
      (*known)[at] = std::clamp<int64_t>((*known)[at], 0, entries - 1) + (at / indices.shape[1] * batchStride);
    return builder.constant(DataType::Int32, indices.shape, *known);
  }
  const pointwise::Wide wide =
      pointwise::widen(builder, (byteSize(indices.type) >= 4 ? indices.as(DataType::Int32) : indices).withZeroPoint(0));
  const pointwise::Wide safe = wide.atLeast(wide.constant(0)).atMost(wide.constant(entries - 1));
  if (!joinsBatches) return safe.value();
  std::vector<int64_t> starts(batches);
  for (int32_t batch = 0; batch < batches; ++batch) starts[batch] = int64_t{batch} * batchStride;
  return (safe + pointwise::Wide(builder, builder.constant(DataType::Int32, {batches, 1}, starts))).value();
}

}  // namespace

void moveByIndices(Builder& builder, KernelKind kind, const Value& from, const Value& indices, const Value& to) {
  const bool gathers = kind == KernelKind::Gather;
  const int32_t entries = (gathers ? from : to).shape[1];
  require(builder.has(kind), kComputedIndices, "they are computed while the model runs");
  require(entries <= kMaxMapExtent, kComputedIndices, "they select from {} entries", entries);
  const int32_t batches = from.shape[0];
  const bool joinsBatches = batches > 1 && int64_t{batches} * entries <= kMaxMapExtent;
  const int32_t groups = joinsBatches ? 1 : batches;
  const int32_t count = indices.shape[1] * (batches / groups);
  const Value safe = builder.reshape(safeIndices(builder, indices, entries, joinsBatches), {groups, count});

  const DataType piece =
      std::array{DataType::Int8, DataType::Int16, DataType::Int32}.at(std::min(byteSize(from.type) / 2, 2));
  const int32_t depth = from.shape[2] * (byteSize(from.type) / byteSize(piece));
  const auto rowsOf = [&](const Value& value) {
    return builder.reshape(value.withZeroPoint(0).inPiecesOf(piece),
                           {groups, value.shape[1] * (batches / groups), depth});
  };
  const Value source = builder.withAdjacentChannels(rowsOf(from));
  const Value target = rowsOf(to);
  for (int32_t group = 0; group < groups; ++group) {
    for (int32_t first = 0; first < count; first += kMaxMapExtent - 1) {
      for (int32_t channel = 0; channel < depth; channel += kMaxMapExtent) {
        const int32_t taken = std::min(kMaxMapExtent - 1, count - first);
        const auto part = [&](const Value& rows, bool isIndexed) {
          const Value columns = rows.at(0, group).sliced(1, channel, std::min(kMaxMapExtent, depth - channel));
          return (isIndexed ? columns : columns.sliced(0, first, taken)).view();
        };
        builder.add({.kind = kind,
                     .input = part(source, gathers),
                     .input2 = safe.at(0, group).sliced(0, first, taken).view(),
                     .output = part(target, !gathers)});
      }
    }
  }
}

}  // namespace lateen::movement
