#pragma once

#include "simulate/u85/step.h"

namespace lateen::u85::sim {

// Each reports what is wrong with a step in itself, wherever its operands lie and whatever came before.
void checkRules(const Accelerator& accelerator, const KernelStep& kernel, HazardLog& log);
void checkRules(const TransferStep& transfer, HazardLog& log);

}  // namespace lateen::u85::sim
