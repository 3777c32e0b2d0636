#include "passes/fold_constants.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "reference/interpreter.h"

namespace lateen {
namespace {

// What a result may add to the constants that it is made from.
constexpr int64_t kFreeGrowth = 4096;
// A step on the way may be wider than that, as between DEQUANTIZE and QUANTIZE.
constexpr int64_t kWidestStep = 4;

class ConstantFolder {
 public:
  explicit ConstantFolder(Graph& graph) : graph_(graph), known_(graph.tensors.size()) {
    const Uses uses(graph);
    for (const TensorId id : graph.tensors.ids()) {
      const Tensor& tensor = graph.tensors[id];
      known_[id].readers = std::ssize(uses.consumers[id]);
      if (!tensor.isConstant()) continue;
      known_[id].bytes = tensor.data;
      known_[id].origin = tensor.bytes();
      allowance_ += tensor.bytes() / 4;
      work_ += tensor.bytes() * 4 * kWidestStep;
    }
    // The application may overwrite an input's default value.
    for (const TensorId input : graph.inputs) known_[input] = {};
  }

  void fold(const Operator& op) {
    int64_t origin = 0;
    for (const TensorId input : op.inputs) origin += input.valid() ? known_[input].origin : 0;
    if (!evaluate(op, origin)) return;
    for (const TensorId input : op.inputs) release(input);
    for (const TensorId output : op.outputs) {
      known_[output].origin = std::min(origin, graph_.tensors[output].bytes());
      store(output);
    }
  }

  void redirect(Operator& op) const {
    for (TensorId& input : op.inputs) {
      if (input.valid() && known_[input].stored.valid()) input = known_[input].stored;
    }
  }

 private:
  struct Known {
    SharedBytes bytes;
    int64_t origin = 0;  // bytes of the file's constants that it is made from
    int64_t readers = 0;
    TensorId stored;
  };

  void store(TensorId id) {
    Known& known = known_[id];
    const int64_t bytes = graph_.tensors[id].bytes();
    if (known.bytes.empty() || bytes > known.origin + kFreeGrowth || bytes > allowance_) return;
    allowance_ -= bytes;
    Tensor constant = graph_.tensors[id];
    constant.data = known.bytes;
    known.stored = graph_.tensors.add(std::move(constant));
  }

  void release(TensorId id) {
    if (!id.valid() || --known_[id].readers > 0) return;
    if (graph_.tensors[id].isConstant() || known_[id].stored.valid()) allowance_ += graph_.tensors[id].bytes();
  }

  bool evaluate(const Operator& op, int64_t origin) {
    int64_t bytes = 0;
    for (const TensorId output : op.outputs) bytes += graph_.tensors[output].bytes();
    // TOSA widens the operands of an ADD or a MUL, which the NPU reads as they are.
    if (op.kind == OpKind::TosaRescale && bytes > std::max<int64_t>(origin, 4)) return false;
    if (hasSideEffects(graph_, op) || bytes > std::min(work_, origin * kWidestStep + kFreeGrowth)) return false;
    const std::optional<std::vector<Bytes>> results = resultsOf(op);
    if (!results) return false;
    work_ -= bytes;
    for (size_t i = 0; i < op.outputs.size(); ++i) known_[op.outputs[i]].bytes = SharedBytes(results->at(i));
    return true;
  }

  [[nodiscard]] std::optional<std::vector<Bytes>> resultsOf(const Operator& op) const {
    const bool readsOnlyShape = op.kind == OpKind::Shape || op.kind == OpKind::Rank;
    std::vector<ByteSpan> operands;
    for (const TensorId input : op.inputs) {
      operands.push_back(input.valid() ? known_[input].bytes.span() : ByteSpan());
      if (input.valid() && operands.back().empty() && !readsOnlyShape) return std::nullopt;
    }
    return reference::evaluate(graph_, op, operands);
  }

  Graph& graph_;
  IdVector<TensorId, Known> known_;
  int64_t allowance_ = 16 * kFreeGrowth;  // what all results together may still add to the file
  int64_t work_ = 1024 * kFreeGrowth;     // bytes that may still be computed
};

}  // namespace

void foldConstants(Graph& graph, PinnedTypes pinned) {
  ConstantFolder folder(graph);
  for (Operator& op : graph.operators) {
    if (!isPinned(pinned, op.typeName)) folder.fold(op);
    folder.redirect(op);
  }
}

}  // namespace lateen
