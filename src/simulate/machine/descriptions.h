#pragma once

#include <string>

#include "simulate/machine/parts.h"

namespace lateen::machine {

std::string describeMap(const FeatureMap& map);     // "8x8x3 int8"
std::string describePlace(const ByteRange& range);  // "region 1 at 0x40"
std::string describeWindow(const Window& window);   // " 3x3 stride 2x2"

}  // namespace lateen::machine
