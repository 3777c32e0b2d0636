#pragma once

#include <vector>

#include "lower/lowering.h"

namespace lateen {

// Each is defined in the file of its name.
std::vector<Lowering> convolutionLowerings();
std::vector<Lowering> fullyConnectedLowerings();
std::vector<Lowering> poolingLowerings();
std::vector<Lowering> reductionLowerings();

}  // namespace lateen
