#include "compiler/compiler.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.h"
#include "compiler/assemble.h"
#include "compiler/describe_model.h"
#include "compiler/describe_plan.h"
#include "compiler/hold_state.h"
#include "compiler/reject_tosa.h"
#include "graph/text_form.h"
#include "kernels/text.h"
#include "link/link.h"
#include "lower/lower_graph.h"
#include "passes/hold_variables.h"
#include "passes/simplify.h"
#include "schedule/reorder.h"
#include "schedule/schedule.h"
#include "simulate/simulator.h"

namespace lateen {
namespace {

// The CPU can only run an operator as the file gives it. If a rewritten one ends up there, its type is not rewritten.
std::pair<Graph, Lowered> simplifyAndLower(const Model& model, const CompilerOptions& options) {
  const Graph& source = model.subgraphs.at(0);
  const bool masks = hasKernel(options.system.accelerator, KernelKind::Xor);
  const bool holds = (masks || options.holdVariables) && options.optimisations.has(Optimisation::HoldVariables);
  for (std::vector<std::string> pinned = options.cpuOperatorTypes;;) {
    Graph graph = simplify(holds ? holdVariables(model, masks, pinned) : source, options.optimisations, pinned);
    Lowered lowered =
        lowerGraph(graph, {options.system.accelerator, options.exact, options.optimisations}, options.cpuOperatorTypes);
    const size_t pinnedBefore = pinned.size();
    for (const Rejection& rejection : lowered.rejections) {
      const Operator& op = graph.operators[rejection.op];
      const std::string& type = source.operators[OperatorId{op.source.index}].typeName;
      if (!hasSourceOptions(op, source) && std::ranges::find(pinned, type) == pinned.end()) pinned.push_back(type);
    }
    if (pinned.size() == pinnedBefore) return {std::move(graph), std::move(lowered)};
  }
}

// A layer that is reshaped for speed may no longer run in stripes, or have more weights, so the scheduler gets the
// plain kernels too.
std::vector<KernelGraph> variantsOf(const Graph& graph, KernelGraph reshaped, const CompilerOptions& options) {
  std::vector<KernelGraph> variants;
  variants.push_back(std::move(reshaped));
  if (options.optimisations.has(Optimisation::ReshapeLayers)) {
    LoweringOptions plain{options.system.accelerator, options.exact, options.optimisations};
    plain.optimisations.disable(Optimisation::ReshapeLayers);
    KernelGraph kernels = lowerGraph(graph, plain, options.cpuOperatorTypes).kernels;
    if (kernels.stages.size() == variants[0].stages.size() && toText(kernels) != toText(variants[0]))
      variants.push_back(std::move(kernels));
  }
  if (options.optimisations.has(Optimisation::Reorder)) std::ranges::for_each(variants, reorderKernels);
  for (KernelGraph& kernels : variants) holdStateToTheEnd(kernels, graph);
  return variants;
}

// Reads the stream back as the simulator would: no file is better than one with a hazard.
void checkForHazards(const Payload& payload, int64_t readOnlyBytes, const RegionSizes& sizes) {
  const std::array<int64_t, 5> regions{readOnlyBytes, sizes.arena, sizes.cache, sizes.inputs, sizes.outputs};
  const std::vector<Hazard> hazards = checkPayload(payload, regions);
  if (!hazards.empty()) failInternal("the command stream fails its own check: {}", toString(hazards.front()));
}

void describeWeights(const Workload& workload, const Program& program, Report& report) {
  std::set<const Weights*> counted;
  for (int32_t node = 0; node < workload.size(); ++node) {
    if (program.weightBytes[node] == 0) continue;
    const Kernel& kernel = workload.kernel(node);
    report.operators[kernel.source.index].weightBytes += program.weightBytes[node];
    report.memory.weightBytes += program.weightBytes[node];
    if (counted.insert(kernel.weights.get()).second)
      report.memory.originalWeightBytes += std::ssize(kernel.weights->values);
  }
}

}  // namespace

Compilation compileModel(const Model& model, const CompilerOptions& options) {
  const auto announce = [&](std::string_view stage, double fraction) {
    if (options.progress) options.progress(stage, fraction);
  };
  const System& system = options.system;
  const Optimisations optimisations = options.optimisations;
  const std::unique_ptr<Target> target = makeTarget(system);

  announce("Lowering operators", 0);
  auto [graph, lowered] = simplifyAndLower(model, options);
  if (model.format == ModelFormat::Tosa) failOnRejections(graph, lowered.rejections);
  std::vector<KernelGraph> variants = variantsOf(graph, std::move(lowered.kernels), options);
  for (KernelGraph& variant : variants) target->legalise(variant, optimisations);

  announce("Scheduling", 0.2);
  Schedule scheduled = schedule(variants, *target,
                                {options.goal == Goal::Size, system.sramBudget, options.separateIoRegions,
                                 options.cpuTensorAlignment, optimisations});
  const Workload& workload = scheduled.problem->workload;

  announce("Writing commands", 0.9);
  Program program = link(workload, *target, scheduled.plan, scheduled.problem->encodings, optimisations);
  Report report{.system = system, .goal = options.goal == Goal::Size ? "Size" : "Performance"};
  describeModel(model.subgraphs[0], graph, lowered, report);
  const RegionSizes sizes = regionSizesOf(workload, scheduled.plan);
  std::vector<Bytes> streams(program.stages.size());
  for (size_t stage = 0; stage < streams.size(); ++stage) {
    if (workload.graph.stages[stage].cpuOperator.valid()) continue;
    streams[stage] = target->emit(program.stages[stage], {optimisations, options.maxBlockDependency});
    const Payload payload = parsePayload(streams[stage]);
    checkForHazards(payload, std::ssize(program.readOnly), sizes);
    describeSteps(program.stages[stage], estimateCycles(payload, system), report);
    report.memory.commandBytes += std::ssize(payload.commands) * 4;
  }
  report.memory.readOnlyBytes = std::ssize(program.readOnly) + report.memory.commandBytes;
  describeWeights(workload, program, report);
  describeMemory(graph, workload, scheduled, report);

  Compilation compilation = assemble(std::move(graph), workload, scheduled.plan, streams, std::move(program.readOnly));
  compilation.report = std::move(report);
  return compilation;
}

}  // namespace lateen
