#pragma once

#include "base/error.h"
#include "compiler/compiler.h"
#include "verify/verify.h"

// Checks of what a compile is about to hand over. Each throws rather than let a doubtful file through.
namespace lateen {

// Reads the file as a stranger's would be read.
Model readOwnOutput(const SharedBytes& file);

Verification verifyOwnOutput(const Model& source, const Model& compiled, const Report& report,
                             const Progress& progress);

}  // namespace lateen
