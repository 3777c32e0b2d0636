#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>

#include "simulate/u55/footprint.h"
#include "simulate/u55/stream_reader.h"

namespace lateen::u55::sim {

// Follows what may still be in flight and what the tables hold, and reports every hazard that needs no data.
class Checker {
 public:
  // SHRAM's place in the layout is filled in here.
  Checker(const Accelerator& accelerator, const RegionLayout& layout, HazardLog& log);

  // Each returns whether the step is legal in itself and in bounds, so that it can be run.
  bool check(const KernelStep& kernel);
  bool check(const TransferStep& transfer);
  bool check(const WaitStep& wait);

 private:
  struct KernelAccess {
    Footprint input;
    Footprint input2;
    Footprint output;
    std::array<Footprint, 4> constants;  // weights and records
    Footprint table;                     // what it uses of the table banks, as a table or as accumulators
    FeatureMap outputMap;
    Hwc block;
    bool hasTable = false;
  };
  struct TransferAccess {
    Footprint source;
    Footprint destination;
  };

  [[nodiscard]] KernelAccess accessOf(const KernelStep& kernel) const;
  bool overlap(const Footprint& a, const Footprint& b) { return a.overlaps(b, effort_); }
  bool conflict(const KernelAccess& kernel, const TransferAccess& transfer);
  void checkBounds(const Footprint& footprint, int region, std::string_view name);
  void checkOutput(const Footprint& footprint, int region);
  void checkOwnOverlap(const KernelStep& kernel, const KernelAccess& access);
  void checkAgainstPrevious(const KernelStep& kernel, const KernelAccess& access, const KernelAccess& previous);
  void checkBlockDependency(const KernelStep& kernel, const FeatureMap& input, const KernelAccess& previous);
  void checkTable(const KernelStep& kernel);

  Accelerator accelerator_;
  Geometry geometry_;
  RegionLayout layout_;
  HazardLog& log_;
  int64_t effort_ = int64_t{1} << 27;
  std::deque<KernelAccess> kernels_;  // oldest first
  std::deque<TransferAccess> transfers_;
  // For each 16 bytes of the table banks, the number of the transfer that filled them, or 0.
  std::array<int32_t, kTableBanks * kBankBytes / 16> tableLoads_{};
  int32_t loads_ = 0;
};

}  // namespace lateen::u55::sim
