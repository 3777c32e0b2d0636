#pragma once

#include <string>

#include "simulate/machine/stream_reader.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// Empty for an operand that is a plain number or address.
std::string describeOperand(const machine::Command<Opcode>& command);
std::string describe(const KernelStep& kernel);
std::string describe(const TransferStep& transfer);

}  // namespace lateen::u55::sim
