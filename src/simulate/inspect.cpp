#include "simulate/inspect.h"

#include <algorithm>
#include <map>
#include <set>

namespace lateen {
namespace {

constexpr int kCacheRegion = 2;

// Calls visit(subgraph index, operator index, graph, operator).
template <typename Visit>
void forEachOperator(const Model& model, Visit visit) {
  for (size_t index = 0; index < model.subgraphs.size(); ++index) {
    const Graph& graph = model.subgraphs[index];
    for (const OperatorId id : graph.operators.ids()) {
      visit(static_cast<int32_t>(index), id.index, graph, graph.operators[id]);
    }
  }
}

int64_t placedArenaBytes(const Model& model, const std::set<const Tensor*>& caches) {
  int64_t end = 0;
  for (size_t index = 0; index < std::min(model.arenaOffsets.size(), model.subgraphs.size()); ++index) {
    const std::vector<int32_t>& offsets = model.arenaOffsets[index];
    const Graph& graph = model.subgraphs[index];
    for (const TensorId id : graph.tensors.ids()) {
      const auto position = static_cast<size_t>(id.index);
      if (position >= offsets.size() || offsets[position] < 0 || caches.contains(&graph.tensors[id])) continue;
      // Vela sometimes gives a constant an offset, which the runtime ignores.
      if (!graph.tensors[id].data.empty()) continue;
      end = std::max(end, offsets[position] + graph.tensors[id].bytes());
    }
  }
  return end;
}

int64_t unplacedVariableBytes(const Model& model) {
  int64_t bytes = 0;
  for (size_t index = 0; index < model.subgraphs.size(); ++index) {
    const Graph& graph = model.subgraphs[index];
    for (const TensorId id : graph.tensors.ids()) {
      const bool isPlaced = index < model.arenaOffsets.size() && model.arenaOffsets[index].at(id.index) >= 0;
      if (graph.tensors[id].isVariable && !isPlaced) bytes += graph.tensors[id].bytes();
    }
  }
  return bytes;
}

}  // namespace

std::optional<Accelerator> compiledAccelerator(const Model& model) {
  std::optional<Accelerator> accelerator;
  forEachOperator(model, [&](int32_t, int32_t, const Graph& graph, const Operator& op) {
    if (!accelerator && isNpuOperator(op)) accelerator = readNpuPart(graph, op).payload.accelerator;
  });
  return accelerator;
}

bool usesDedicatedCache(const Model& model) {
  bool used = false;
  forEachOperator(model, [&](int32_t, int32_t, const Graph& graph, const Operator& op) {
    used = used || (isNpuOperator(op) && usesRegion(readNpuPart(graph, op).payload, kCacheRegion));
  });
  return used;
}

Inspection inspectModel(const Model& model, const System& system, bool withText) {
  Inspection inspection{.fileBytes = static_cast<int64_t>(model.file.size())};
  std::map<const uint8_t*, int64_t> readOnlyData;  // parts may share it
  std::set<const Tensor*> caches;
  forEachOperator(model, [&](int32_t subgraph, int32_t index, const Graph& graph, const Operator& op) {
    if (!isNpuOperator(op)) {
      const bool isNamed = !op.outputs.empty() && op.outputs[0].valid();
      inspection.cpuOperators.push_back(
          {subgraph, index, op.typeName, isNamed ? graph.tensors[op.outputs[0]].name : ""});
      return;
    }
    const auto [payload, regions] = readNpuPart(graph, op);
    std::vector<int64_t> sizes;
    sizes.reserve(regions.size());
    for (const TensorId region : regions) sizes.push_back(graph.tensors[region].bytes());
    const SharedBytes& constants = graph.tensors[regions[0]].data;
    sizes[0] = readOnlyData[constants.data()] = static_cast<int64_t>(constants.size());
    if (regions[kCacheRegion] != regions[1] && usesRegion(payload, kCacheRegion)) {
      caches.insert(&graph.tensors[regions[kCacheRegion]]);
      inspection.cacheBytes = std::max(inspection.cacheBytes, sizes[kCacheRegion]);
    }

    InspectedPart part{.subgraph = subgraph,
                       .operatorIndex = index,
                       .commandBytes = static_cast<int64_t>(payload.commands.size()) * 4,
                       .estimate = estimateCycles(payload, system),
                       .hazards = checkPayload(payload, sizes)};
    if (withText) {
      part.summaries = summariseSteps(payload);
      part.disassembly = disassemble(payload);
    }
    inspection.accelerator = payload.accelerator;
    inspection.commandBytes += part.commandBytes;
    inspection.cycles += part.estimate.cycles;
    inspection.parts.push_back(std::move(part));
  });
  for (const auto& [data, size] : readOnlyData) inspection.readOnlyBytes += size;
  inspection.arenaBytes = placedArenaBytes(model, caches);
  inspection.unplacedVariableBytes = unplacedVariableBytes(model);
  return inspection;
}

}  // namespace lateen
