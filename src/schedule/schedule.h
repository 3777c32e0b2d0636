#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/plan.h"

namespace lateen {

struct ScheduleOptions {
  bool forSize = false;
  std::optional<int64_t> sramBudget;
  int32_t tensorAlignment = kArenaAlignment;
  Optimisations optimisations;
};

struct TradeOff {
  int64_t sramBytes = 0;
  int64_t cycles = 0;
};

struct Schedule {
  Plan plan;
  std::vector<TradeOff> curve;  // by rising SRAM; it includes the plan
};

// Searches the trade between SRAM and cycles. If nothing fits the budget, the plan is the smallest.
Schedule schedule(const Workload& workload, Costs& costs, const Layout& layout, Encodings& encodings,
                  const ScheduleOptions& options);

}  // namespace lateen
