#pragma once

#include <string>

#include "simulate/u55/stream_reader.h"

namespace lateen::u55::sim {

std::string describe(const Command& command);
std::string describe(const KernelStep& kernel);
std::string describe(const TransferStep& transfer);

}  // namespace lateen::u55::sim
