#pragma once

#include "kernels/kernel.h"

// The last step of a kernel: its clamp, then its table.
namespace lateen {

// Whether the clamp is narrower than the output's type.
bool clamps(const Kernel& kernel);
bool isPlainCopy(const Kernel& kernel);
bool sameActivation(const Kernel& a, const Kernel& b);

// A narrow clamp in front of a table is not known to work on the hardware, and an 8-bit table can do the clamping.
void moveClampIntoTable(Kernel& kernel);

// Whether `kernel` can also apply the clamp and table of `copy`, which reads its results.
bool canAppendActivation(const Kernel& kernel, const Kernel& copy);
void appendActivation(Kernel& kernel, const Kernel& copy);
void removeActivation(Kernel& kernel);

}  // namespace lateen
