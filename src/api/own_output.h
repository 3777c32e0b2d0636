#pragma once

#include "api/options.h"
#include "verify/verify.h"

// Checks of what a compile is about to hand over. Each throws rather than let a doubtful file through.
namespace lateen {

// Reads the file as a stranger's would be read.
Model readOwnOutput(const SharedBytes& file);

Verification verifyOwnOutput(const Model& source, const Model& compiled, const Compilation& compilation,
                             const CompileOptions& options, const Progress& progress);

}  // namespace lateen
