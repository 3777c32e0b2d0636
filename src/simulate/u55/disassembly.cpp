#include "simulate/u55/disassembly.h"

#include <array>
#include <string_view>

#include "simulate/machine/descriptions.h"

namespace lateen::u55::sim {
namespace {

// Empty for a value past `last`.
std::string_view operationName(Operation first, uint32_t index = 0, Operation last = Operation::Shl) {
  static constexpr std::array<std::string_view, 15> kNames{
      "convolution", "depthwise", "max pool",   "average pool", "reduce sum",    "multiply",    "add",       "subtract",
      "minimum",     "maximum",   "leaky ReLU", "absolute",     "leading zeros", "shift right", "shift left"};
  const size_t operation = static_cast<size_t>(first) + index;
  return operation <= static_cast<size_t>(last) ? kNames.at(operation) : "";
}

}  // namespace

std::string describeOperand(const machine::Command<Opcode>& command) {
  const uint32_t parameter = command.parameter;
  switch (command.opcode) {
    case Opcode::OpPool:
      return formatText("{} ({})", parameter, operationName(Operation::MaxPool, parameter, Operation::ReduceSum));
    case Opcode::OpElementwise: return formatText("{} ({})", parameter, operationName(Operation::Mul, parameter));
    case Opcode::OfmScale:
    case Opcode::OpaScale: return formatText("{} >> {}", command.data, parameter);
    case Opcode::OpStop:
    case Opcode::IfmPrecision:
    case Opcode::Ifm2Precision:
    case Opcode::OfmPrecision:
    case Opcode::KernelStride:
    case Opcode::Ifm2Broadcast:
    case Opcode::Activation:
    case Opcode::Dma0SrcRegion:
    case Opcode::Dma0DstRegion: return formatText("{:#x}", parameter);
    case Opcode::IfmZeroPoint:
    case Opcode::Ifm2ZeroPoint:
    case Opcode::OfmZeroPoint:
    case Opcode::Ifm2Scalar:
    case Opcode::ActivationMin:
    case Opcode::ActivationMax: return formatText("{}", static_cast<int16_t>(parameter));
    default: return {};
  }
}

std::string describe(const KernelStep& kernel) {
  std::string text(operationName(kernel.operation));
  if (!kernel.isElementwise()) text += describeWindow(kernel);
  text += ", " + describeMap(kernel.input);
  if (kernel.input2) text += " and " + describeMap(*kernel.input2);
  if (kernel.scalar) text += formatText(" and {}", *kernel.scalar);
  text +=
      formatText(" -> {}, block {}x{}x{}", describeMap(kernel.output), kernel.block.h, kernel.block.w, kernel.block.c);
  if (kernel.partKernelFirst) text += ", part-kernel-first";
  if (kernel.hasWeights()) {
    text += formatText(", {} bytes of weights in region {}", kernel.weights[0].size + kernel.weights[1].size,
                       kernel.weights[0].region);
  }
  if (kernel.hasTable()) text += formatText(", table {}", kernel.tableSlot);
  if (kernel.activation == ActivationFunction::Tanh) text += ", tanh";
  if (kernel.activation == ActivationFunction::Sigmoid) text += ", sigmoid";
  return text;
}

std::string describe(const TransferStep& transfer) {
  return formatText("transfer of {} bytes, {} -> {}", transfer.source.size, describePlace(transfer.source),
                    describePlace(transfer.destination));
}

}  // namespace lateen::u55::sim
