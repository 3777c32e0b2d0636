#pragma once

#include "kernels/kernel.h"

namespace lateen {

// Makes kernels with equal constant operands, weights or tables refer to the same ones, which are then stored once.
void shareConstants(KernelGraph& graph);

}  // namespace lateen
