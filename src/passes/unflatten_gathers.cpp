#include "passes/unflatten_gathers.h"

#include <algorithm>

namespace lateen {

void unflattenGathers(Graph& graph, PinnedTypes /*pinned*/) {
  const Uses uses(graph);
  const auto reshapes = [&](OperatorId id) { return id.valid() && isPlainReshape(graph, graph.operators[id]); };
  for (Operator& op : graph.operators) {
    if (op.kind != OpKind::Gather || op.get<AxisAttributes>().batchDimensions != 0) continue;
    const OperatorId before = uses.producer[op.inputs[0]];
    const std::vector<OperatorId>& after = uses.consumers[op.outputs[0]];
    if (!reshapes(before) || after.size() != 1 || !reshapes(after[0]) || uses.isOutput[op.outputs[0]]) continue;
    const TensorId original = graph.operators[before].inputs[0];
    Shape shape = graph.tensors[original].shape;
    const auto gathered = std::ranges::find_if(shape, [](int32_t extent) { return extent > 1; });
    if (gathered == shape.end() || *gathered != graph.tensors[op.inputs[0]].shape[1]) continue;
    *gathered = graph.tensors[op.outputs[0]].shape[1];
    op.inputs[0] = original;
    op.attributes = AxisAttributes{.axis = static_cast<int32_t>(gathered - shape.begin())};
    op.outputs[0] = graph.operators[after[0]].inputs[0] = addValueLike(graph, op.outputs[0], shape);
  }
}

}  // namespace lateen
