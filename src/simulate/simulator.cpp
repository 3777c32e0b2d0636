#include "simulate/simulator.h"

#include <algorithm>

#include "simulate/u55/checker.h"
#include "simulate/u55/disassembly.h"
#include "simulate/u55/estimator.h"
#include "simulate/u55/executor.h"
#include "simulate/u55/stream_reader.h"

namespace lateen {
namespace {

// Checks each step, and runs those that can be run if there is memory to run them on.
std::vector<Hazard> followStream(const Payload& payload, const u55::sim::RegionLayout& layout,
                                 const RegionMemory* memory) {
  u55::sim::HazardLog log;
  if (static_cast<int64_t>(payload.commands.size()) * 4 >= kMaxStreamBytes) {
    log.report(HazardKind::MalformedStream, "the driver refuses a stream of 16 MiB or more");
  }
  u55::sim::StreamReader reader(payload, log);
  u55::sim::Checker checker(payload.accelerator, layout, log);
  std::optional<u55::sim::Executor> executor;
  if (memory != nullptr) executor.emplace(payload.accelerator, *memory, log);
  for (size_t before = log.count(); const auto event = reader.next(); before = log.count()) {
    if (log.count() > before) continue;  // made of stand-ins
    std::visit(
        [&](const auto& step) {
          if (checker.check(step) && executor) executor->run(step);
        },
        *event);
  }
  return log.take();
}

template <typename OnKernel, typename OnTransfer>
void forEachStep(const Payload& payload, OnKernel onKernel, OnTransfer onTransfer) {
  u55::sim::HazardLog log;
  u55::sim::StreamReader reader(payload, log);
  while (const auto event = reader.next()) {
    if (const auto* kernel = std::get_if<u55::sim::KernelStep>(&*event)) onKernel(*kernel);
    if (const auto* transfer = std::get_if<u55::sim::TransferStep>(&*event)) onTransfer(*transfer);
  }
}

}  // namespace

std::vector<Hazard> checkPayload(const Payload& payload, std::span<const int64_t> regionSizes) {
  u55::sim::RegionLayout layout{};
  for (size_t region = 0; region < std::min<size_t>(regionSizes.size(), kRegions); ++region) {
    layout.at(region) = {static_cast<int64_t>(region) << 44, regionSizes[region]};
  }
  return followStream(payload, layout, nullptr);
}

std::vector<Hazard> runPayload(const Payload& payload, const RegionMemory& memory) {
  // Real addresses show where regions share bytes.
  const auto regionOf = [](ByteSpan bytes) {
    return u55::sim::Region{static_cast<int64_t>(reinterpret_cast<uintptr_t>(bytes.data())),
                            static_cast<int64_t>(bytes.size())};
  };
  u55::sim::RegionLayout layout{regionOf(memory.readOnly)};
  for (size_t index = 0; index < std::min<size_t>(memory.writable.size(), kRegions - 1); ++index) {
    layout.at(index + 1) = regionOf(memory.writable[index]);
  }
  return followStream(payload, layout, &memory);
}

bool usesRegion(const Payload& payload, int region) {
  bool used = false;
  forEachStep(
      payload,
      [&](const u55::sim::KernelStep& kernel) {
        used = used || kernel.input.region == region || kernel.output.region == region ||
               (kernel.input2 && kernel.input2->region == region) ||
               (kernel.hasWeights() && (kernel.weights[0].region == region || kernel.records[0].region == region));
      },
      [&](const u55::sim::TransferStep& transfer) {
        used = used || transfer.source.region == region || transfer.destination.region == region;
      });
  return used;
}

CycleEstimate estimateCycles(const Payload& payload, const System& system) {
  return u55::sim::estimateStream(payload, system);
}

std::vector<DisassembledCommand> disassemble(const Payload& payload) {
  std::vector<DisassembledCommand> lines;
  for (int32_t word = 0; const auto command = u55::sim::commandAt(payload.commands, word); word += command->words()) {
    lines.push_back({word, u55::sim::describe(*command)});
  }
  return lines;
}

std::vector<std::string> summariseSteps(const Payload& payload) {
  std::vector<std::string> lines;
  const auto add = [&](const auto& step) { lines.push_back(u55::sim::describe(step)); };
  forEachStep(payload, add, add);
  return lines;
}

}  // namespace lateen
