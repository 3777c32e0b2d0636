#pragma once

#include <span>

#include "target/target.h"

namespace lateen::u85 {

Bytes emitCommands(const Accelerator& accelerator, std::span<const Step> steps, const EmitOptions& options);

}  // namespace lateen::u85
