#pragma once

#include <span>

#include "target/target.h"

namespace lateen::u55 {

// Turns steps into a driver payload, with the waits that their addresses call for.
Bytes emitCommands(const Accelerator& accelerator, std::span<const Step> steps, const EmitOptions& options);

}  // namespace lateen::u55
