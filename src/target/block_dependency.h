#pragma once

#include "target/program.h"

namespace lateen {

struct JobReads {
  Hwc inputBlock;
  bool slicesRise = true;  // whether every block takes its slices of input channels from the lowest up
};

// The largest safe BLOCKDEP, up to `most`: how many of the previous kernel's last blocks may be unwritten when `next`
// starts to read.
int blockDependency(const KernelStep& previous, const KernelStep& next, const JobReads& reads, int most);

}  // namespace lateen
