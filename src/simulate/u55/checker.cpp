#include "simulate/u55/checker.h"

#include <algorithm>
#include <optional>
#include <span>

#include "base/integers.h"
#include "simulate/u55/rules.h"

namespace lateen::u55::sim {
namespace {

template <typename Access>
void keepLast(std::deque<Access>& queue, int count) {
  while (queue.size() > static_cast<size_t>(count)) queue.pop_front();
}

Hwc blockCounts(const Hwc& shape, const Hwc& block) {
  return {divideUp(shape.h, block.h), divideUp(shape.w, block.w), divideUp(shape.c, block.c)};
}

// Blocks run through depth first, then width, then height.
std::optional<Box> blockAt(const Hwc& shape, const Hwc& block, int64_t index) {
  const Hwc counts = blockCounts(shape, block);
  if (index < 0 || index >= counts.elements()) return std::nullopt;
  const Hwc start{static_cast<int32_t>(index / counts.c / counts.w) * block.h,
                  static_cast<int32_t>(index / counts.c % counts.w) * block.w,
                  static_cast<int32_t>(index % counts.c) * block.c};
  return Box{start,
             {std::min(block.h, shape.h - start.h), std::min(block.w, shape.w - start.w),
              std::min(block.c, shape.c - start.c)}};
}

// What a job reads of one input. It may reach beyond the map, into the padding.
std::optional<Box> jobInput(const KernelStep& kernel, const Hwc& shape, int job) {
  const int32_t slices = kernel.readsAllChannels() ? divideUp(shape.c, kernel.sliceDepth()) : 1;

  std::optional<Box> box = blockAt(kernel.output.shape, kernel.block, job / slices);
  if (!box) return box;
  const int scale = kernel.upscale == UpscaleMode::None ? 1 : 2;
  const auto toInput = [&](int32_t& start, int32_t& size, int32_t stride, int32_t extent, int32_t padding) {
    const int32_t last = divideDown(((start + size - 1) * stride) + extent - 1 - padding, scale);
    start = divideDown((start * stride) - padding, scale);
    size = last - start + 1;
  };
  toInput(box->start.h, box->shape.h, kernel.stride.y, kernel.extent.y, kernel.padBefore.y);
  toInput(box->start.w, box->shape.w, kernel.stride.x, kernel.extent.x, kernel.padBefore.x);
  if (kernel.readsAllChannels()) {
    box->start.c = job % slices * kernel.sliceDepth();
    box->shape.c = std::min(kernel.sliceDepth(), shape.c - box->start.c);
  }
  if (kernel.isElementwise()) {
    for (int32_t Hwc::* axis : {&Hwc::h, &Hwc::w, &Hwc::c}) {
      if (shape.*axis > 1) continue;
      box->start.*axis = 0;
      box->shape.*axis = 1;
    }
  }
  return box;
}

bool isPointwise(const KernelStep& kernel) {
  return kernel.extent == Yx{1, 1} && !kernel.isPadded() && kernel.upscale == UpscaleMode::None &&
         (!kernel.readsAllChannels() || kernel.input.shape.c == 1);
}

bool haveSameAddresses(const RegionLayout& layout, const FeatureMap& a, const FeatureMap& b) {
  if (a.shape != b.shape || a.elementBytes != b.elementBytes || (a.shape.c > 16 && a.strideC != b.strideC))
    return false;
  // Where two tiles meet, both maps are linear, so three corners settle it.
  const int64_t distance = layout.at(a.region).origin - layout.at(b.region).origin;
  const auto agree = [&](int32_t y, int32_t x) { return a.pixelOffset(y, x) + distance == b.pixelOffset(y, x); };
  for (const FeatureMap::Tile& one : a.tiles) {
    for (const FeatureMap::Tile& other : b.tiles) {
      const Yx first{std::max(one.start.y, other.start.y), std::max(one.start.x, other.start.x)};
      const Yx last{std::min(one.start.y + one.extent.y, other.start.y + other.extent.y) - 1,
                    std::min(one.start.x + one.extent.x, other.start.x + other.extent.x) - 1};
      if (last.y < first.y || last.x < first.x) continue;
      if (!agree(first.y, first.x) || !agree(last.y, first.x) || !agree(first.y, last.x)) return false;
    }
  }
  return true;
}

ByteRange tableBanksOf(const Geometry& geometry) {
  return {kShram, int64_t{geometry.banks - kTableBanks} * kBankBytes, int64_t{kTableBanks} * kBankBytes};
}

}  // namespace

Checker::Checker(const Accelerator& accelerator, const RegionLayout& layout, HazardLog& log)
    : accelerator_(accelerator), geometry_(geometryOf(accelerator)), layout_(layout), log_(log) {
  layout_[kShram] = {-(int64_t{1} << 44), int64_t{geometry_.banks} * kBankBytes};
}

Checker::KernelAccess Checker::accessOf(const KernelStep& kernel) const {
  KernelAccess access{.input = {layout_, kernel.input, kernel.input.whole()},
                      .output = {layout_, kernel.output, kernel.output.whole()},
                      .constants = {{{layout_, kernel.weights[0]},
                                     {layout_, kernel.weights[1]},
                                     {layout_, kernel.records[0]},
                                     {layout_, kernel.records[1]}}},
                      .outputMap = kernel.output,
                      .block = kernel.block,
                      .hasTable = kernel.hasTable()};
  if (kernel.input2) access.input2 = {layout_, *kernel.input2, kernel.input2->whole()};
  if (kernel.hasTable()) {
    access.table = {layout_, kernel.table(geometry_)};
  } else if (geometry_.banks == 16) {
    access.table = {layout_, tableBanksOf(geometry_)};
  }
  return access;
}

void Checker::checkBounds(const Footprint& footprint, int region, std::string_view name) {
  if (footprint.liesWithin(layout_.at(region))) return;
  log_.report(HazardKind::OutOfBounds, "the {} reaches outside {}, which has {} bytes", name,
              region == kShram ? "SHRAM" : formatText("region {}", region), layout_.at(region).size);
}

void Checker::checkOutput(const Footprint& footprint, int region) {
  if (region == 0) log_.report(HazardKind::OutOfBounds, "the output is in the read-only region");
  checkBounds(footprint, region, "output");
}

bool Checker::conflict(const KernelAccess& kernel, const TransferAccess& transfer) {
  const auto isOverwritten = [&](const Footprint& footprint) { return overlap(footprint, transfer.destination); };
  return isOverwritten(kernel.input) || isOverwritten(kernel.input2) || isOverwritten(kernel.output) ||
         isOverwritten(kernel.table) || std::ranges::any_of(kernel.constants, isOverwritten) ||
         overlap(kernel.output, transfer.source);
}

void Checker::checkOwnOverlap(const KernelStep& kernel, const KernelAccess& access) {
  const auto checkInput = [&](const FeatureMap& map, const Footprint& footprint, std::string_view name) {
    if (isPointwise(kernel) && haveSameAddresses(layout_, map, kernel.output)) return;
    if (overlap(footprint, access.output)) log_.report(HazardKind::Overlap, "the output overlaps the {}", name);
  };
  checkInput(kernel.input, access.input, "input");
  if (kernel.input2) checkInput(*kernel.input2, access.input2, "second input");
  if (std::ranges::any_of(access.constants, [&](const Footprint& part) { return overlap(part, access.output); })) {
    log_.report(HazardKind::Overlap, "the output overlaps the weights or records");
  }
}

// Job j may read while the previous kernel's last BLOCKDEP - j blocks are unwritten.
void Checker::checkBlockDependency(const KernelStep& kernel, const FeatureMap& input, const KernelAccess& previous) {
  const FeatureMap& written = previous.outputMap;
  const int64_t blocks = blockCounts(written.shape, previous.block).elements();
  for (int job = 0; job < kernel.blockDependency; ++job) {
    const std::optional<Box> read = jobInput(kernel, input.shape, job);
    if (!read) return;
    const Footprint reads(layout_, input, *read);
    for (int back = 1; back <= kernel.blockDependency - job; ++back) {
      const std::optional<Box> block = blockAt(written.shape, previous.block, blocks - back);
      if (!block || !overlap(reads, {layout_, written, *block})) continue;
      log_.report(HazardKind::BlockDependency,
                  "with BLOCKDEP {}, job {} may read the previous kernel's block {} of {} before it is written",
                  kernel.blockDependency, job, blocks - back + 1, blocks);
      return;
    }
  }
}

void Checker::checkAgainstPrevious(const KernelStep& kernel, const KernelAccess& access, const KernelAccess& previous) {
  if (overlap(access.input, previous.output)) checkBlockDependency(kernel, kernel.input, previous);
  if (kernel.input2 && overlap(access.input2, previous.output)) checkBlockDependency(kernel, *kernel.input2, previous);
  if (std::ranges::any_of(access.constants, [&](const Footprint& part) { return overlap(part, previous.output); })) {
    log_.report(HazardKind::MissingKernelWait, "the previous kernel may still be writing these weights or records");
  }
  if (geometry_.banks == 16 && previous.hasTable && !access.hasTable && kernel.blockDependency != 0) {
    log_.report(HazardKind::BlockDependency, "without BLOCKDEP 0, the kernel overwrites the previous kernel's table");
  }
}

void Checker::checkTable(const KernelStep& kernel) {
  if (!kernel.hasTable()) {
    if (geometry_.banks == 16) tableLoads_.fill(0);
    return;
  }
  const auto loads = std::span(tableLoads_)
                         .subspan(static_cast<size_t>(kernel.tableSlot) * kTableSlotBytes / 16,
                                  static_cast<size_t>(kernel.table(geometry_).size / 16));
  const auto [oldest, newest] = std::ranges::minmax(loads);
  if (oldest == 0 || oldest != newest) {
    log_.report(HazardKind::Table, "the table in slot {} was not loaded, or has been overwritten", kernel.tableSlot);
  }
}

bool Checker::check(const KernelStep& kernel) {
  const size_t before = log_.count();
  checkRules(accelerator_, kernel, log_);
  const KernelAccess access = accessOf(kernel);
  const size_t beforeBounds = log_.count();
  checkBounds(access.input, kernel.input.region, "input");
  if (kernel.input2) checkBounds(access.input2, kernel.input2->region, "second input");
  for (size_t core = 0; core < 2; ++core) {
    checkBounds(access.constants.at(core), kernel.weights.at(core).region, "weight stream");
    checkBounds(access.constants.at(2 + core), kernel.records.at(core).region, "record stream");
  }
  checkBounds(access.table, kShram, "table");
  checkOutput(access.output, kernel.output.region);
  if (log_.count() > beforeBounds) return false;
  if (access.output.overlapsItself(effort_)) log_.report(HazardKind::Overlap, "the output overlaps itself");
  const bool isRunnable = log_.count() == before;

  checkOwnOverlap(kernel, access);
  checkTable(kernel);
  keepLast(kernels_, kKernelsInFlight - 1);
  if (!kernels_.empty()) checkAgainstPrevious(kernel, access, kernels_.back());
  if (std::ranges::any_of(transfers_, [&](const TransferAccess& transfer) { return conflict(access, transfer); })) {
    log_.report(HazardKind::MissingDmaWait, "the kernel shares bytes with a transfer that may not have finished");
  }
  kernels_.push_back(access);
  return isRunnable;
}

bool Checker::check(const TransferStep& transfer) {
  const size_t before = log_.count();
  checkRules(accelerator_, transfer, log_);
  const TransferAccess access{{layout_, transfer.source}, {layout_, transfer.destination}};
  checkBounds(access.source, transfer.source.region, "source");
  checkOutput(access.destination, transfer.destination.region);
  if (log_.count() > before) return false;

  if (overlap(access.source, access.destination)) log_.report(HazardKind::Overlap, "the transfer overlaps its source");
  if (std::ranges::any_of(kernels_, [&](const KernelAccess& kernel) { return conflict(kernel, access); })) {
    log_.report(HazardKind::MissingKernelWait, "the transfer shares bytes with a kernel that may not have finished");
  }
  keepLast(transfers_, geometry_.transfersInFlight - 1);
  for (const TransferAccess& other : transfers_) {
    if (overlap(access.source, other.destination) || overlap(access.destination, other.source) ||
        overlap(access.destination, other.destination)) {
      log_.report(HazardKind::MissingDmaWait, "the transfer shares bytes with one that may not have finished");
    }
  }
  transfers_.push_back(access);
  if (transfer.destination.region == kShram) {
    const int64_t first = (transfer.destination.offset - tableBanksOf(geometry_).offset) / 16;
    std::fill_n(tableLoads_.begin() + first, transfer.destination.size / 16, ++loads_);
  }
  return true;
}

bool Checker::check(const WaitStep& wait) {
  if (wait.forTransfers) {
    keepLast(transfers_, wait.remaining);
  } else {
    keepLast(kernels_, wait.remaining);
  }
  return true;
}

}  // namespace lateen::u55::sim
