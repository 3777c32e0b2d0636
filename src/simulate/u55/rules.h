#pragma once

#include "simulate/u55/step.h"

// What makes one step legal, whatever comes before it and wherever its regions lie.
namespace lateen::u55::sim {

void checkRules(const Accelerator& accelerator, const KernelStep& kernel, HazardLog& log);
void checkRules(const Accelerator& accelerator, const TransferStep& transfer, HazardLog& log);

}  // namespace lateen::u55::sim
