#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/holes.h"
#include "schedule/plan.h"

namespace lateen {

// A copy of a load that some jobs would like to read.
struct Request {
  int32_t load = 0;
  std::vector<int32_t> jobs;
  std::optional<int64_t> offset;  // if its place is already set aside
};

// Lists the requests in the order of their first jobs. A load that is read again later keeps one place meanwhile, where
// a hole allows; those places are taken from `holes`, and the segments' shared reservations are given back to it.
std::vector<Request> makeRequests(const Plan& plan, const Workload& workload, Holes& holes);

}  // namespace lateen
