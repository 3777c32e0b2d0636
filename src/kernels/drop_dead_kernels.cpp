#include "kernels/drop_dead_kernels.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/footprint.h"

namespace lateen {
namespace {

void dropUnread(Stage& stage, const IdVector<BufferId, Buffer>& buffers) {
  // Beyond this many readers, the whole buffer counts as read, which keeps the pass linear.
  constexpr size_t kMostReadersCompared = 256;
  std::map<BufferId, std::vector<View>> reads;
  std::vector<Kernel> kept;
  for (auto kernel = stage.kernels.rbegin(); kernel != stage.kernels.rend(); ++kernel) {
    const View& output = kernel->output;
    const std::vector<View>& later = reads[output.buffer];
    const bool isRead = buffers[output.buffer].tensor.valid() || later.size() > kMostReadersCompared ||
                        std::ranges::any_of(later, [&](const View& read) { return mayOverlap(read, output); });
    if (!isRead) continue;
    for (const View* input : {&kernel->input, &kernel->input2}) {
      if (input->valid()) reads[input->buffer].push_back(*input);
    }
    kept.push_back(std::move(*kernel));
  }
  std::ranges::reverse(kept);
  stage.kernels = std::move(kept);
}

void dropUnusedInputs(Stage& stage) {
  std::set<BufferId> used;
  for (const Kernel& kernel : stage.kernels)
    used.insert({kernel.input.buffer, kernel.input2.buffer, kernel.output.buffer});
  std::erase_if(stage.inputs, [&](BufferId input) { return !used.contains(input); });
}

}  // namespace

void dropDeadKernels(KernelGraph& graph) {
  for (Stage& stage : graph.stages) {
    if (stage.cpuOperator.valid()) continue;
    dropUnread(stage, graph.buffers);
    dropUnusedInputs(stage);
  }
  std::erase_if(graph.stages, [](const Stage& stage) { return !stage.cpuOperator.valid() && stage.kernels.empty(); });
}

}  // namespace lateen
