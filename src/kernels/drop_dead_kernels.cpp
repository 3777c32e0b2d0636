#include "kernels/drop_dead_kernels.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/drop_unread_channels.h"
#include "kernels/footprint.h"
#include "kernels/users.h"

namespace lateen {
namespace {

void dropUnread(Stage& stage, const IdVector<BufferId, Buffer>& buffers, bool alsoChannels) {
  std::map<BufferId, std::vector<View>> reads;
  std::vector<Kernel> kept;
  for (auto kernel = stage.kernels.rbegin(); kernel != stage.kernels.rend(); ++kernel) {
    const std::vector<View>& later = reads[kernel->output.buffer];
    if (isScratch(buffers[kernel->output.buffer]) && later.size() <= kMostUsersCompared) {
      if (std::ranges::none_of(later, [&](const View& read) { return mayOverlap(read, kernel->output); })) continue;
      if (alsoChannels) dropUnreadChannels(*kernel, later);
    }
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

void dropDeadKernels(KernelGraph& graph, bool alsoChannels) {
  for (Stage& stage : graph.stages) {
    if (stage.cpuOperator.valid()) continue;
    dropUnread(stage, graph.buffers, alsoChannels);
    dropUnusedInputs(stage);
  }
  std::erase_if(graph.stages, [](const Stage& stage) { return !stage.cpuOperator.valid() && stage.kernels.empty(); });
}

}  // namespace lateen
