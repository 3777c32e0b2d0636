#pragma once

#include "base/optimisations.h"
#include "kernels/kernel.h"

namespace lateen {

// Runs the passes that are switched on, and checks the result.
void optimiseKernels(KernelGraph& graph, const Optimisations& optimisations);

}  // namespace lateen
