#include "compiler/hold_state.h"

#include <algorithm>

namespace lateen {
namespace {

bool mayRequestScratch(OpKind kind) {
  return kind != OpKind::Quantize && kind != OpKind::Dequantize && kind != OpKind::Reshape;
}

}  // namespace

void holdStateToTheEnd(KernelGraph& kernels, const Graph& graph) {
  if (std::ranges::none_of(kernels.buffers,
                           [](const Buffer& buffer) { return buffer.isState && buffer.tensor.valid(); }))
    return;
  bool isExposed = false;
  for (const Stage& stage : kernels.stages) {
    isExposed = stage.cpuOperator.valid() && (isExposed || mayRequestScratch(graph.operators[stage.cpuOperator].kind));
  }
  if (isExposed) kernels.stages.emplace_back();
}

}  // namespace lateen
