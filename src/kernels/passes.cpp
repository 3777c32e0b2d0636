#include "kernels/passes.h"

#include "kernels/check.h"
#include "kernels/drop_dead_kernels.h"

namespace lateen {

void optimiseKernels(KernelGraph& graph, const Optimisations& /*optimisations*/) {
  dropDeadKernels(graph);
  checkKernels(graph);
}

}  // namespace lateen
