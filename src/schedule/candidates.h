#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schedule/jobs.h"
#include "schedule/problem.h"

namespace lateen {

// A plan in brief, and how to make it again.
struct Candidate {
  std::shared_ptr<SchedulingProblem> problem;
  std::shared_ptr<const Arrangement> arrangement;
  int64_t limit = 0;  // of SRAM, for fetching ahead
  FetchPolicy policy;
  int64_t sramBytes = 0;
  int64_t cycles = 0;
  int64_t readOnlyBytes = 0;  // roughly

  void takeFigures(const Plan& plan);
};

// Plans for a ladder of budgets, from the least SRAM that will do to more than helps, and for `budget`.
// They are priced from estimated weight sizes.
std::vector<Candidate> findCandidates(const std::shared_ptr<SchedulingProblem>& problem, std::optional<int64_t> budget,
                                      int32_t tensorAlignment, Optimisations optimisations);

}  // namespace lateen
