#pragma once

#include "simulate/u85/step.h"

namespace lateen::u85::sim {

// Reports a micro-block that the operation can't use, and a block that is misshapen or does not fit the NPU's memories.
void checkBlock(const Accelerator& accelerator, const Operation& operation, HazardLog& log);

}  // namespace lateen::u85::sim
