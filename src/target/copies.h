#pragma once

#include "kernels/kernel.h"

// No NPU has a kernel that copies. These rewrite one that does.
namespace lateen {

// Leaves elements of at most 16 bits.
void copyInHalfWords(Kernel& copy);

// The quickest stand-in: the maximum with the type's least value.
void copyByMaximum(Kernel& copy);

}  // namespace lateen
