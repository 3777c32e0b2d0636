#include "target/u55/emitter.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "target/u55/block_dependency.h"
#include "target/u55/blocks.h"
#include "target/u55/command_writer.h"
#include "target/u55/kernel_registers.h"

namespace lateen::u55 {
namespace {

struct Footprint {
  std::vector<Range> reads;
  std::vector<Range> writes;

  [[nodiscard]] bool conflictsWith(const Footprint& other) const {
    return anyOverlap(writes, other.writes) || anyOverlap(writes, other.reads) || anyOverlap(reads, other.writes);
  }
};

// The steps of one kind that may still be running, oldest first.
class Unfinished {
 public:
  Unfinished(Opcode wait, int capacity) : wait_(wait), capacity_(capacity) {}

  void add(Footprint footprint) {
    steps_.push_back(std::move(footprint));
    if (std::ssize(steps_) > capacity_) steps_.erase(steps_.begin());
  }

  void waitForConflicts(CommandWriter& writer, const Footprint& footprint) {
    for (auto step = steps_.end(); step != steps_.begin(); --step) {
      if (!std::prev(step)->conflictsWith(footprint)) continue;
      steps_.erase(steps_.begin(), step);
      writer.start(wait_, static_cast<uint32_t>(steps_.size()));
      return;
    }
  }

 private:
  Opcode wait_;
  int capacity_;
  std::vector<Footprint> steps_;
};

class Emitter {
 public:
  Emitter(const Accelerator& accelerator, const EmitOptions& options)
      : geometry_(geometryOf(accelerator)),
        maxDependency_(options.optimisations.has(Optimisation::BlockDependency) ? options.maxBlockDependency : 0),
        writer_(accelerator, options.optimisations.has(Optimisation::SkipRegisters)),
        kernels_(Opcode::OpKernelWait, kKernelsInFlight),
        transfers_(Opcode::OpDmaWait, geometry_.transfersInFlight) {
    if (accelerator.family == NpuFamily::U65) writer_.set(Opcode::ParallelMode, accelerator.cores - 1);
  }

  void operator()(const KernelStep& step) {
    setKernelRegisters(writer_, geometry_, step);
    const bool overlapsPrevious = previous_ != nullptr && maxDependency_ > 0;
    writer_.set(Opcode::Blockdep,
                overlapsPrevious ? std::min(maxDependency_, blockDependency(geometry_, *previous_, step)) : 0);
    Footprint footprint = footprintOf(step);
    transfers_.waitForConflicts(writer_, footprint);
    kernels_.add(std::move(footprint));
    startKernel(writer_, step.kernel->kind);
    previous_ = &step;
  }

  void operator()(const TransferStep& step) {
    const bool toTable = step.to.region == Region::Table;
    const int64_t tableStart = int64_t{geometry_.banks - kTableBanks} * kBankBytes;
    writer_.set(Opcode::Dma0SrcRegion, static_cast<int>(step.from.region));
    writer_.setAddress(Opcode::Dma0Src, step.from.offset);
    writer_.set(Opcode::Dma0DstRegion, toTable ? kDmaToShram : static_cast<uint32_t>(step.to.region));
    writer_.setAddress(Opcode::Dma0Dst, step.to.offset + (toTable ? tableStart : 0));
    writer_.setAddress(Opcode::Dma0Len, step.from.length);
    Footprint footprint{{step.from}, {step.to}};
    if (geometry_.transfersInFlight > 1) transfers_.waitForConflicts(writer_, footprint);
    kernels_.waitForConflicts(writer_, footprint);
    transfers_.add(std::move(footprint));
    writer_.start(Opcode::OpDmaStart);
  }

  CommandWriter& writer() { return writer_; }

 private:
  [[nodiscard]] Footprint footprintOf(const KernelStep& step) const {
    Footprint footprint;
    step.input.appendExtents(footprint.reads);
    if (step.input2) step.input2->appendExtents(footprint.reads);
    step.output.appendExtents(footprint.writes);
    for (const WeightRanges& core : step.cores)
      footprint.reads.insert(footprint.reads.end(), {core.weights, core.records});
    footprint.reads.push_back(step.table);
    if (kernelsShareTableBanks(geometry_))
      footprint.writes.push_back({Region::Table, 0, int64_t{kTableBanks} * kBankBytes});
    return footprint;
  }

  Geometry geometry_;
  int maxDependency_;
  CommandWriter writer_;
  Unfinished kernels_;
  Unfinished transfers_;
  const KernelStep* previous_ = nullptr;
};

}  // namespace

Bytes emitCommands(const Accelerator& accelerator, std::span<const Step> steps, const EmitOptions& options) {
  Emitter emitter(accelerator, options);
  const std::vector<uint32_t>& commands = emitter.writer().words();
  for (const Step& step : steps) std::visit(emitter, step);
  emitter.writer().start(Opcode::OpStop, kStopParameter);
  if (std::ssize(commands) * 4 >= kMaxStreamBytes) {
    failInput(
        "The model needs {} bytes of NPU commands in one piece, and the driver takes less than {}. Split the model, "
        "or allow it more SRAM.",
        commands.size() * 4, kMaxStreamBytes);
  }
  std::vector<uint32_t> payload{kPayloadMagic,
                                kPayloadConfigAction,
                                configurationWord(accelerator),
                                kPayloadArchitecture,
                                kPayloadNoOp,
                                kPayloadNoOp,
                                kPayloadNoOp,
                                streamHeaderWord(static_cast<uint32_t>(commands.size()))};
  payload.insert(payload.end(), commands.begin(), commands.end());
  return toBytes(payload);
}

}  // namespace lateen::u55
