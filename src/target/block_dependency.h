#pragma once

#include "target/program.h"

namespace lateen {

// The largest safe BLOCKDEP, up to `most`: how many of the previous kernel's last blocks may be unwritten when `next`
// starts to read. Each of its jobs reads `inputBlock`.
int blockDependency(const KernelStep& previous, const KernelStep& next, Hwc inputBlock, int most);

}  // namespace lateen
