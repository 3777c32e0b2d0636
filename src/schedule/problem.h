#pragma once

#include "schedule/costs.h"
#include "schedule/encodings.h"
#include "schedule/layout.h"
#include "schedule/workload.h"

namespace lateen {

// One KernelGraph, made ready for scheduling. The members refer to each other, so it stays where it is made.
struct SchedulingProblem {
  SchedulingProblem(const KernelGraph& graph, Target& target, bool separateIoRegions, Optimisations optimisations)
      : workload(graph, target, optimisations),
        layout(workload, target.system(), separateIoRegions),
        costs(workload, layout, target, optimisations),
        encodings(workload, costs) {}
  SchedulingProblem(const SchedulingProblem&) = delete;
  SchedulingProblem& operator=(const SchedulingProblem&) = delete;

  Workload workload;
  Layout layout;
  Costs costs;
  Encodings encodings;
};

}  // namespace lateen
