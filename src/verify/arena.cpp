#include "verify/arena.h"

#include <algorithm>

#include "base/error.h"
#include "verify/inputs.h"

namespace lateen {

Arena::Arena(const Model& model, int32_t subgraph, Random& random)
    : graph_(model.subgraphs.at(subgraph)),
      random_(random),
      offsets_(graph_.tensors.size(), -1),
      lifetimes_(graph_.tensors.size()),
      unplanned_(graph_.tensors.size()) {
  const auto extend = [&](const std::vector<TensorId>& tensors, int32_t time) {
    for (const TensorId id : tensors) {
      if (id.valid()) lifetimes_[id] = {std::min(lifetimes_[id].first, time), std::max(lifetimes_[id].last, time)};
    }
  };
  extend(graph_.inputs, -1);
  extend(graph_.outputs, graph_.operators.size());
  for (const OperatorId id : graph_.operators.ids()) {
    extend(graph_.operators[id].inputs, id.index);
    extend(graph_.operators[id].outputs, id.index);
  }

  int64_t size = 0;
  for (const TensorId id : graph_.tensors.ids()) {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.isVariable) lifetimes_[id] = {-1, INT32_MAX};
    if (subgraph >= std::ssize(model.arenaOffsets) || id.index >= std::ssize(model.arenaOffsets[subgraph])) continue;
    const int32_t offset = model.arenaOffsets[subgraph][id.index];
    if (offset < 0 || tensor.isConstant() || tensor.type == DataType::Opaque) continue;
    offsets_[id] = offset;
    byOffset_.push_back(id);
    size = std::max(size, offset + tensor.bytes());
  }
  if (size > (1 << 30)) failInput("the compiled model's arena of {} bytes is too large to simulate", size);
  std::ranges::stable_sort(byOffset_, {}, [&](TensorId id) { return offsets_[id]; });
  block_.resize(static_cast<size_t>(size));
  fillWithNoise(block_, random_);
}

bool Arena::overlap(TensorId first, TensorId second) const {
  if (!first.valid() || !second.valid() || !isPlanned(first) || !isPlanned(second)) return false;
  const auto end = [&](TensorId id) { return offsets_[id] + graph_.tensors[id].bytes(); };
  return std::max(offsets_[first], offsets_[second]) < std::min(end(first), end(second));
}

std::span<uint8_t> Arena::memory(TensorId id) {
  const Tensor& tensor = graph_.tensors[id];
  const auto size = static_cast<size_t>(tensor.bytes());
  if (isPlanned(id)) return std::span(block_).subspan(static_cast<size_t>(offsets_[id]), size);
  Bytes& own = unplanned_[id];
  if (own.empty() && tensor.isConstant()) own.assign(tensor.data.span().begin(), tensor.data.span().end());
  if (own.empty()) {
    own.resize(size);
    fillWithNoise(own, random_);
  }
  return own;
}

void Arena::write(TensorId id, ByteSpan bytes) {
  if (graph_.tensors[id].type == DataType::Opaque) return unplanned_[id].assign(bytes.begin(), bytes.end());
  const std::span<uint8_t> target = memory(id);
  std::ranges::copy(bytes.first(std::min(bytes.size(), target.size())), target.begin());
}

void Arena::copySharedVariables(Arena& from) {
  for (const TensorId own : byOffset_) {
    if (!graph_.tensors[own].isVariable) continue;
    for (const TensorId other : from.byOffset_) {
      if (from.graph_.tensors[other].isVariable && from.offset(other) == offset(own)) write(own, from.memory(other));
    }
  }
}

void Arena::clobberUnused(OperatorId op) {
  size_t covered = 0;
  for (const TensorId id : byOffset_) {
    if (op.index < lifetimes_[id].first || op.index > lifetimes_[id].last) continue;
    const auto offset = static_cast<size_t>(offsets_[id]);
    if (offset > covered) fillWithNoise(std::span(block_).subspan(covered, offset - covered), random_);
    covered = std::max(covered, offset + static_cast<size_t>(graph_.tensors[id].bytes()));
  }
  fillWithNoise(std::span(block_).subspan(covered), random_);
  if (op.index <= 0) return;
  for (const TensorId id : graph_.operators[OperatorId{op.index - 1}].inputs) {
    if (id.valid() && lifetimes_[id].last < op.index) unplanned_[id] = Bytes();
  }
}

}  // namespace lateen
