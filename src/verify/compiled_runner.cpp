#include "verify/compiled_runner.h"

#include <algorithm>

#include "base/text.h"
#include "simulate/simulator.h"
#include "verify/inputs.h"

namespace lateen {
namespace {

constexpr size_t kMostFindings = 100;
constexpr int64_t kRegionAlignment = 16;

void addFinding(std::vector<std::string>& findings, std::string text) {
  if (findings.size() < kMostFindings && std::ranges::count(findings, text) == 0) findings.push_back(std::move(text));
}

std::vector<Bytes> copiesOf(const std::vector<TensorId>& tensors, Arena& arena) {
  std::vector<Bytes> copies;
  copies.reserve(tensors.size());
  for (const TensorId id : tensors) copies.emplace_back(arena.memory(id).begin(), arena.memory(id).end());
  return copies;
}

bool canRunInPlace(OpKind kind) {
  return kind == OpKind::Reshape || kind == OpKind::Squeeze || kind == OpKind::ExpandDims;
}

}  // namespace

CompiledRunner::CompiledRunner(const Model& model, uint64_t seed, reference::Interpreter::Substitute substitute,
                               Verification& findings)
    : model_(model),
      graph_(model.subgraphs.at(0)),
      findings_(findings),
      random_(seed),
      arena_(model, 0, random_),
      interpreter_(model, [this, substitute = std::move(substitute)](const Graph& graph, const Operator& op,
                                                                     std::span<const ByteSpan> inputs) {
        return isNpuOperator(op) ? runInCalledSubgraph(graph, op, inputs) : substitute(graph, op, inputs);
      }) {
  for (const TensorId id : graph_.tensors.ids()) {
    if (graph_.tensors[id].isVariable) arena_.write(id, interpreter_.variable(0, id));
  }
  for (const TensorId first : graph_.inputs) {
    for (const TensorId second : graph_.inputs) {
      if (first < second) checkApart(first, second, "inputs of the model");
    }
  }
}

std::vector<Bytes> CompiledRunner::run(const std::vector<Bytes>& inputs) {
  arena_.clobberUnused(OperatorId{});
  for (size_t index = 0; index < inputs.size(); ++index) arena_.write(graph_.inputs[index], inputs[index]);
  for (const OperatorId id : graph_.operators.ids()) {
    const Operator& op = graph_.operators[id];
    arena_.clobberUnused(id);
    isNpuOperator(op) ? runOnNpu(graph_, op, arena_) : runOnCpu(op);
  }
  return copiesOf(graph_.outputs, arena_);
}

void CompiledRunner::runOnNpu(const Graph& graph, const Operator& op, Arena& arena) {
  const NpuPart part = readNpuPart(graph, op);
  RegionMemory memory{.readOnly = graph.tensors[part.regions.at(0)].data.span()};
  for (size_t region = 1; region < part.regions.size(); ++region)
    memory.writable.push_back(arena.memory(part.regions[region]));

  // A driver with a dedicated SRAM points region 2 there, wherever the file places its tensor.
  Bytes cache;
  if (part.regions.size() > 2 && part.regions[2] != part.regions[1] &&
      part.payload.accelerator.family != NpuFamily::U55) {
    cache.resize(memory.writable[1].size());
    fillWithNoise(cache, random_);
    memory.writable[1] = cache;
  }
  for (const TensorId id : part.regions) {
    if (!arena.isPlanned(id) || arena.offset(id) % kRegionAlignment == 0) continue;
    addFinding(findings_.faults,
               formatText("'{}' is at offset {}, and the driver refuses one that is not a multiple of 16",
                          graph.tensors[id].name, arena.offset(id)));
  }
  const auto position = &op - &*graph.operators.begin();
  for (const Hazard& hazard : runPayload(part.payload, memory)) {
    addFinding(findings_.hazards, formatText("operator {}, {}", position, toString(hazard)));
  }
}

std::vector<Bytes> CompiledRunner::runInCalledSubgraph(const Graph& graph, const Operator& op,
                                                       std::span<const ByteSpan> inputs) {
  constexpr size_t kFirstRealInput = 4;
  Arena arena(model_, static_cast<int32_t>(&graph - model_.subgraphs.data()), random_);
  for (size_t index = kFirstRealInput; index < inputs.size(); ++index) {
    if (op.hasInput(index)) arena.write(op.inputs[index], inputs[index]);
  }
  arena.copySharedVariables(arena_);
  runOnNpu(graph, op, arena);
  arena_.copySharedVariables(arena);
  return copiesOf(op.outputs, arena);
}

void CompiledRunner::runOnCpu(const Operator& op) {
  std::vector<ByteSpan> inputs;
  for (const TensorId id : op.inputs) {
    const bool isStored = id.valid() && (graph_.tensors[id].data.empty() || graph_.tensors[id].isVariable);
    inputs.push_back(isStored ? arena_.memory(id) : ByteSpan());
    if (isStored && graph_.tensors[id].isVariable)
      interpreter_.variable(0, id).assign(inputs.back().begin(), inputs.back().end());
  }
  // The reference reads everything before it writes; the CPU's own kernels do not.
  for (const TensorId output : op.outputs) {
    for (const TensorId input : op.inputs) {
      if (input.valid() && canRunInPlace(op.kind) && arena_.offset(input) == arena_.offset(output)) continue;
      checkApart(input, output, "operands of " + op.typeName + " on the CPU");
    }
  }

  const std::vector<Bytes> outputs = interpreter_.step(0, op, inputs);
  for (const TensorId id : op.inputs) {
    if (id.valid() && graph_.tensors[id].isVariable) arena_.write(id, interpreter_.variable(0, id));
  }
  for (size_t index = 0; index < std::min(outputs.size(), op.outputs.size()); ++index)
    arena_.write(op.outputs[index], outputs[index]);
}

void CompiledRunner::checkApart(TensorId first, TensorId second, const std::string& role) {
  if (first == second || !arena_.overlap(first, second)) return;
  addFinding(findings_.faults, formatText("'{}' and '{}', both {}, overlap in the arena", graph_.tensors[first].name,
                                          graph_.tensors[second].name, role));
}

}  // namespace lateen
