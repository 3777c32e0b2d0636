#pragma once

#include "target/program.h"
#include "target/u55/command_writer.h"

namespace lateen::u55 {

// Sets every register that the step depends on, but for BLOCKDEP.
void setKernelRegisters(CommandWriter& writer, const Geometry& geometry, const KernelStep& step);
void startKernel(CommandWriter& writer, KernelKind kind);

}  // namespace lateen::u55
