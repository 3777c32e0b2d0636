#include "passes/merge_rearrangements.h"

#include <algorithm>

namespace lateen {

void mergeRearrangements(Graph& graph, PinnedTypes pinned) {
  const Uses uses(graph);
  IdVector<TensorId, TensorId> equalTo(graph.tensors.size());
  for (Operator& op : graph.operators) {
    for (TensorId& input : op.inputs) {
      if (input.valid() && equalTo[input].valid()) input = equalTo[input];
    }
    if (!op.hasInput(0) || !uses.producer[op.inputs[0]].valid()) continue;
    const TensorId middle = op.inputs[0];
    const Operator& first = graph.operators[uses.producer[middle]];
    if (isPinned(pinned, op.typeName) || isPinned(pinned, first.typeName)) continue;

    const std::optional<Permutation> firstOrder = permutationOf(graph, first);
    const std::optional<Permutation> secondOrder = permutationOf(graph, op);
    bool cancels = false;
    if (firstOrder && secondOrder) {
      const Permutation order = permuted(*firstOrder, *secondOrder);
      cancels = std::ranges::is_sorted(order);
      // Otherwise the original would have to stay alive beside the first result, for no gain.
      if (!cancels && (uses.consumers[middle].size() > 1 || uses.isOutput[middle])) continue;
      op = makeTranspose(graph, first.inputs[0], op.outputs[0], order, op.source);
    } else if (op.kind == OpKind::Reshape && isPlainReshape(graph, op) && isPlainReshape(graph, first)) {
      op.inputs[0] = first.inputs[0];
      cancels = graph.tensors[op.inputs[0]].shape == graph.tensors[op.outputs[0]].shape;
    }
    if (cancels) equalTo[op.outputs[0]] = op.inputs[0];
  }
}

}  // namespace lateen
