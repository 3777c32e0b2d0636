#pragma once

#include "target/program.h"
#include "target/u55/registers.h"

namespace lateen::u55 {

// The largest safe BLOCKDEP: how many of the previous kernel's last blocks may be unwritten when `next` starts to read.
int blockDependency(const Geometry& geometry, const KernelStep& previous, const KernelStep& next);

}  // namespace lateen::u55
