#pragma once

#include <cstdint>
#include <memory>

#include "schedule/jobs.h"
#include "schedule/plan.h"

namespace lateen {

// Completes an arrangement within `sram` bytes. It plays the jobs on a timeline and, whenever the transfer queue would
// be idle, fetches the next constants into a hole that stays free until they are used, however many operators ahead.
// Without `encodings` it works from estimated sizes, and the plan is good only for comparing.
Plan planFetches(const Workload& workload, const Costs& costs, std::shared_ptr<const Arrangement> arrangement,
                 int64_t sram, FetchPolicy policy, Encodings* encodings);

}  // namespace lateen
