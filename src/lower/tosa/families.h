#pragma once

#include <vector>

#include "lower/lowering.h"

// A TOSA graph runs wholly on the NPU or not at all, so these lowerings may read the operands of any earlier operator.
// The kernels of an operator whose result is then unused are dropped.
namespace lateen::tosa {

// Each is in the file of its name.
std::vector<Lowering> comparisonLowerings();
std::vector<Lowering> convolutionLowerings();
std::vector<Lowering> elementwiseLowerings();
std::vector<Lowering> poolingLowerings();
std::vector<Lowering> reductionLowerings();
std::vector<Lowering> rescaleLowerings();
std::vector<Lowering> resizeLowerings();

}  // namespace lateen::tosa
