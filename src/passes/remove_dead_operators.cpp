#include "passes/remove_dead_operators.h"

#include <algorithm>
#include <utility>

namespace lateen {

void removeDeadOperators(Graph& graph) {
  IdVector<TensorId, bool> needed(graph.tensors.size());
  for (const TensorId output : graph.outputs) needed[output] = true;
  IdVector<OperatorId, Operator> kept;
  for (OperatorId id{graph.operators.size() - 1}; id.valid(); --id.index) {
    Operator& op = graph.operators[id];
    const auto isNeeded = [&](TensorId output) -> bool { return needed[output]; };
    if (!hasSideEffects(graph, op) && std::ranges::none_of(op.outputs, isNeeded)) continue;
    for (const TensorId input : op.inputs) {
      if (input.valid()) needed[input] = true;
    }
    kept.add(std::move(op));
  }
  std::ranges::reverse(kept);
  graph.operators = std::move(kept);
}

}  // namespace lateen
