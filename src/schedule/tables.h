#pragma once

#include <cstdint>
#include <vector>

#include "schedule/plan.h"

namespace lateen {

// A table that has to be loaded, and the last job that must be over before that: one that uses its place.
struct TableRequest {
  int32_t job = 0;
  int32_t afterJob = kNone;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Gives each job's table a place in the table memory, and lists the loads in order. A table that is still there is not
// loaded again.
std::vector<TableRequest> placeTables(const Workload& workload, const TableMemory& memory, std::vector<Job>& jobs);

}  // namespace lateen
