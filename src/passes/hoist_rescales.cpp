#include "passes/hoist_rescales.h"

#include <algorithm>
#include <utility>

namespace lateen {
namespace {

bool commutesWithRescale(const Graph& graph, const Operator& move, const Operator& rescale) {
  if (move.kind != OpKind::Reshape && move.kind != OpKind::Transpose) return false;
  if (rescale.kind == OpKind::TosaRescale) return true;
  const Shape& from = graph.tensors[move.inputs[0]].shape;
  const Shape& to = graph.tensors[move.outputs[0]].shape;
  if (from.empty() || to.empty() || from.back() != to.back()) return false;
  return move.kind == OpKind::Reshape || graph.tensors[move.inputs[1]].integers().back() == std::ssize(from) - 1;
}

}  // namespace

void hoistRescales(Graph& graph, PinnedTypes /*pinned*/) {
  const Uses uses(graph);
  for (const OperatorId last : graph.operators.ids()) {
    const OpKind kind = graph.operators[last].kind;
    if (kind != OpKind::TosaRescale && kind != OpKind::TosaRescalePerChannel) continue;
    // The two operators change places, and the tensor between them takes the first one's shape and the last one's type.
    for (OperatorId at = last;;) {
      Operator& rescale = graph.operators[at];
      const TensorId between = rescale.inputs[0];
      const OperatorId before = uses.producer[between];
      if (!before.valid() || uses.isOutput[between] || uses.consumers[between].size() > 1) break;
      Operator& move = graph.operators[before];
      const DataType type = graph.tensors[rescale.outputs[0]].type;
      if (byteSize(graph.tensors[between].type) < 4 || !commutesWithRescale(graph, move, rescale)) break;
      graph.tensors[between].type = type;
      graph.tensors[between].shape = graph.tensors[move.inputs[0]].shape;
      std::swap(move.inputs[0], rescale.inputs[0]);
      std::swap(move.outputs, rescale.outputs);
      std::swap(move, rescale);
      at = before;
    }
  }
}

}  // namespace lateen
