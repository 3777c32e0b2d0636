#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "simulate/machine/footprint.h"
#include "simulate/machine/hazard_log.h"

namespace lateen::machine {

// Reports a map that is misaligned, or has strides or a zero point that no family is known to take.
void checkMap(const FeatureMap& map, std::string_view name, bool isInput, HazardLog& log);

// What a kernel, or a chain of them, touches.
struct KernelAccess {
  struct Input {
    std::string_view name;
    FeatureMap map;
    bool isPointwise = false;  // each result needs only its own position's value, so it may take its place
    std::function<std::optional<Box>(int job)> readBy;  // only called while the kernel starts
  };

  std::vector<Input> inputs;
  std::vector<ByteRange> weights;   // and records
  std::vector<ByteRange> internal;  // what it uses of the memory for tables
  std::optional<FeatureMap> output;
  Hwc block;  // in which the output is written
  int blockDependency = 0;
};

// Follows what may still be in flight and what the tables hold, and reports the hazards of order and of bounds.
class OrderChecker {
 public:
  // The NPU's own memory ends with the 2 KiB for tables.
  OrderChecker(const RegionLayout& layout, int64_t internalBytes, int transfersInFlight, HazardLog& log);

  [[nodiscard]] const RegionLayout& layout() const { return layout_; }
  bool checkBounds(const Footprint& footprint, int region, std::string_view name);
  bool checkOutput(const Footprint& footprint, int region);
  // False if the kernel can't be run, as it is out of bounds or its output overlaps itself.
  bool checkBounds(const KernelAccess& kernel);
  [[nodiscard]] bool overlapsItself(const Footprint& footprint) { return footprint.overlapsItself(effort_); }

  // These take steps that are in bounds.
  void startKernel(const KernelAccess& kernel);
  void startTransfer(const std::vector<Footprint>& sources, const Footprint& destination);
  void wait(const WaitStep& wait);
  [[nodiscard]] bool isKernelInFlight() const { return !kernels_.empty(); }

  void loadTable(const ByteRange& range);
  void checkTable(const ByteRange& range);
  void forgetTables() { tableLoads_.fill(0); }

 private:
  struct RunningStep {
    std::vector<Footprint> reads;
    Footprint output;
    FeatureMap outputMap;  // of a kernel
    Hwc block;
  };

  bool overlap(const Footprint& a, const Footprint& b) { return a.overlaps(b, effort_); }
  bool conflict(const RunningStep& a, const RunningStep& b);
  void checkBlockDependency(int blockDependency, const KernelAccess::Input& input, const RunningStep& previous);
  std::span<int32_t> loadsOf(const ByteRange& range);

  RegionLayout layout_;
  int transfersInFlight_;
  HazardLog& log_;
  int64_t effort_ = int64_t{1} << 27;
  std::deque<RunningStep> kernels_;  // oldest first
  std::deque<RunningStep> transfers_;
  // For each 16 bytes of the memory for tables, the number of the transfer that filled them, or 0.
  std::array<int32_t, 2048 / 16> tableLoads_{};
  int32_t loads_ = 0;
};

}  // namespace lateen::machine
