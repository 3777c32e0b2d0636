#include "reference/chain.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "reference/interpreter.h"

namespace lateen::reference {

// Runs the chain on a small graph whose root holds each value once.
std::optional<Bytes> tabulateChain(const Graph& graph, const Chain& chain, int64_t lowest) {
  Graph small;
  std::map<TensorId, TensorId> counterparts;
  const auto counterpartOf = [&](TensorId id, bool isTable) {
    const auto [entry, isNew] = counterparts.try_emplace(id);
    if (!isNew) return entry->second;
    Tensor tensor = graph.tensors[id];
    if (!isTable) tensor.shape = {tensor.isConstant() ? 1 : kChainEntries};
    if (tensor.isConstant()) tensor.data = tensor.data.slice(0, tensor.bytes());
    return entry->second = small.tensors.add(std::move(tensor));
  };
  const DataType type = graph.tensors[chain.root].type;
  const size_t size = byteSize(type);
  Bytes values(kChainEntries * size);
  for (int32_t entry = 0; entry < kChainEntries; ++entry)
    storeInteger(type, &values[entry * size], std::min(lowest + entry, maxValue(type)));
  const TensorId root = counterpartOf(chain.root, false);
  small.tensors[root].data = SharedBytes(values);

  for (const Operator* source : std::views::reverse(chain.operators)) {
    Operator op = *source;
    const bool looksUp = op.kind == OpKind::Lookup || op.kind == OpKind::TosaTable;
    for (size_t index = 0; index < op.inputs.size(); ++index)
      op.inputs[index] = counterpartOf(op.inputs[index], looksUp && index == 1);
    op.outputs[0] = counterpartOf(op.outputs[0], false);
    const std::optional<std::vector<Bytes>> results = evaluate(small, op);
    if (!results) return std::nullopt;
    values = results->front();
    small.tensors[op.outputs[0]].data = SharedBytes(values);
  }
  return values;
}

}  // namespace lateen::reference
