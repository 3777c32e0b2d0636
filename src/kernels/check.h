#pragma once

#include "kernels/kernel.h"

namespace lateen {

// The registers hold each extent of a feature map in 16 bits.
inline constexpr int32_t kMaxMapExtent = 65536;
// A 32-bit copy runs as twice as many channels of 16 bits.
inline constexpr int32_t kMaxCopyDepth = kMaxMapExtent / 2;

// Throws InternalError, quoting the kernel, unless the hardware is known to run it and it stays within its buffers.
void checkKernel(const Kernel& kernel, const IdVector<BufferId, Buffer>& buffers);
void checkKernels(const KernelGraph& graph);

}  // namespace lateen
