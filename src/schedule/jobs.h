#pragma once

#include <cstdint>

#include "schedule/holes.h"
#include "schedule/plan.h"

namespace lateen {

struct FetchPolicy {
  // Copy all constants that there is room for, to keep the flash busy. Otherwise only those that a kernel would read
  // several times over.
  bool eager = true;
  int64_t sliceBytes = INT64_MAX;  // smaller slices let a kernel start sooner, and cost more commands
};

// Cuts the arrangement's stripes into jobs whose constants fit the holes, and tiles them. With `encodings`, loads have
// their real sizes.
void makeJobs(const Workload& workload, const Costs& costs, const Holes& holes, FetchPolicy policy,
              Encodings* encodings, Plan& plan);

}  // namespace lateen
