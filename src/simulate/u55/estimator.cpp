#include "simulate/u55/estimator.h"

#include "simulate/u55/stream_reader.h"
#include "target/u55/cost.h"

namespace lateen::u55::sim {
namespace {

Port portOf(const System& system, int region) {
  if (region == 0) return system.constantPort;
  return region == 2 ? system.cachePort : system.arenaPort;
}

Work workOf(Operation operation) {
  switch (operation) {
    case Operation::Convolution: return Work::Convolution;
    case Operation::Depthwise: return Work::Depthwise;
    case Operation::MaxPool: return Work::MaxPool;
    case Operation::AveragePool: return Work::AveragePool;
    case Operation::ReduceSum: return Work::ReduceSum;
    case Operation::Mul: return Work::Multiply;
    case Operation::Add:
    case Operation::Sub: return Work::AddSub;
    default: return Work::OtherElementwise;
  }
}

MapTraffic trafficOf(const System& system, const FeatureMap& map) {
  return {map.shape, map.elementBytes, map.bricks, map.strideX, portOf(system, map.region)};
}

StepCost costOf(const System& system, const KernelStep& kernel, Traffic& traffic) {
  KernelLoad load{.work = workOf(kernel.operation),
                  .input = trafficOf(system, kernel.input),
                  .scalarInput2 = kernel.scalar.has_value(),
                  .output = trafficOf(system, kernel.output),
                  .taps = kernel.taps(),
                  .stride = kernel.stride,
                  .dilation = kernel.dilation,
                  .upscaled = kernel.upscale != UpscaleMode::None,
                  .block = kernel.block,
                  .inputBlock = kernel.inputBlock(geometryOf(system.accelerator)),
                  .partKernelFirst = kernel.partKernelFirst,
                  .wideAccumulators = kernel.wideAccumulators,
                  .usesTable = kernel.activation != ActivationFunction::None,
                  .weightBytes = kernel.weights[0].size + kernel.weights[1].size,
                  .recordBytes = kernel.records[0].size + kernel.records[1].size,
                  .weightPort = portOf(system, kernel.weights[0].region),
                  .recordPort = portOf(system, kernel.records[0].region)};
  if (kernel.input2) load.input2 = trafficOf(system, *kernel.input2);
  countTraffic(system, load, traffic);
  return priceKernel(system, load);
}

StepCost costOf(const System& system, const TransferStep& transfer, Traffic& traffic) {
  const int to = transfer.destination.region;
  const bool isConstant = transfer.source.region == 0;
  PortTraffic& source = traffic[portOf(system, transfer.source.region)];
  PortTraffic& destination = traffic[portOf(system, to)];
  (isConstant ? source.weightReads : source.featureMapReads) += transfer.source.size;
  if (to != kShram) (isConstant ? destination.weightWrites : destination.featureMapWrites) += transfer.source.size;
  return priceTransfer(system, portOf(system, transfer.source.region),
                       to == kShram ? std::nullopt : std::optional(portOf(system, to)), transfer.source.size);
}

}  // namespace

CycleEstimate estimateStream(const Payload& payload, System system) {
  system.accelerator = payload.accelerator;
  HazardLog log;
  StreamReader reader(payload, log);
  Timeline timeline(geometryOf(payload.accelerator).transfersInFlight);
  CycleEstimate estimate;
  int64_t charged = 0;
  while (const std::optional<Event> event = reader.next()) {
    StepEstimate step{.firstWord = estimate.steps.empty() ? 0 : estimate.steps.back().endWord,
                      .endWord = reader.position()};
    if (const auto* kernel = std::get_if<KernelStep>(&*event)) {
      step.cost = costOf(system, *kernel, estimate.traffic);
      timeline.startKernel(step.cost, kernel->blockDependency == 0);
    } else if (const auto* transfer = std::get_if<TransferStep>(&*event)) {
      step.cost = costOf(system, *transfer, estimate.traffic);
      step.isTransfer = true;
      timeline.startTransfer(step.cost);
    } else {
      const auto& wait = std::get<WaitStep>(*event);
      wait.forTransfers ? timeline.waitForTransfers(wait.remaining) : timeline.waitForKernels(wait.remaining);
      continue;
    }
    step.cycles = timeline.done() - charged;
    charged = timeline.done();
    estimate.steps.push_back(step);
  }
  estimate.cycles = charged;
  return estimate;
}

}  // namespace lateen::u55::sim
