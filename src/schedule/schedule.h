#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "schedule/plan.h"
#include "schedule/problem.h"

namespace lateen {

struct ScheduleOptions {
  bool forSize = false;
  std::optional<int64_t> sramBudget;
  bool separateIoRegions = false;
  int32_t tensorAlignment = kArenaAlignment;
  Optimisations optimisations;
};

struct TradeOff {
  int64_t sramBytes = 0;
  int64_t cycles = 0;
};

struct Schedule {
  std::shared_ptr<SchedulingProblem> problem;  // of the variant that the plan is for
  Plan plan;
  std::vector<TradeOff> curve;  // by rising SRAM; it includes the plan
};

// Searches the trade between SRAM and cycles, over variants that all compute the same. If nothing fits the budget, the
// plan is the smallest.
Schedule schedule(std::span<const KernelGraph> variants, Target& target, const ScheduleOptions& options);

}  // namespace lateen
