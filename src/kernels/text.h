#pragma once

#include <string>

#include "kernels/kernel.h"

// For tests and debugging. A view reads `b3+16 int8 8x8x4 /256,32 z-128`: buffer and offset, type, shape, the strides
// of rows and columns unless it is dense, and the zero point. Whatever has its default value is left out.
namespace lateen {

std::string toText(const View& view);
std::string toText(const Kernel& kernel);  // one line
std::string toText(const KernelGraph& graph);

}  // namespace lateen
