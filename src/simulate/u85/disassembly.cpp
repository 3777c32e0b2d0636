#include "simulate/u85/disassembly.h"

#include <array>
#include <string_view>

#include "simulate/machine/descriptions.h"

namespace lateen::u85::sim {
namespace {

// Each is empty for a value that has no meaning.
std::string_view poolName(uint32_t mode) {
  static constexpr std::array<std::string_view, 8> kNames{"max pool",       "average pool",      "reduce sum",
                                                          "sum pool",       "pass accumulators", "min pool",
                                                          "arg-max across", "arg-max down"};
  return mode < kNames.size() ? kNames.at(mode) : "";
}

std::string_view resizeName(uint32_t mode) {
  static constexpr std::array<std::string_view, 3> kNames{"bilinear resize", "replicating resize", "nearest resize"};
  return mode < kNames.size() ? kNames.at(mode) : "";
}

std::string_view elementwiseName(uint32_t mode) {
  static constexpr std::array<std::string_view, 20> kNames{"multiply",
                                                           "add",
                                                           "subtract",
                                                           "minimum",
                                                           "maximum",
                                                           "leaky ReLU",
                                                           "absolute",
                                                           "leading zeros",
                                                           "shift right",
                                                           "shift left",
                                                           "logical shift right",
                                                           "divide",
                                                           "",
                                                           "",
                                                           "",
                                                           "",
                                                           "equal",
                                                           "not equal",
                                                           "greater or equal",
                                                           "greater"};
  switch (static_cast<ElementwiseMode>(mode % 64)) {
    case ElementwiseMode::And: return "and";
    case ElementwiseMode::Or: return "or";
    case ElementwiseMode::Xor: return "exclusive or";
    case ElementwiseMode::Not: return "not";
    case ElementwiseMode::AndNot: return "and not";
    default: return mode < kNames.size() ? kNames.at(mode) : "";
  }
}

std::string_view nameOf(const Operation& operation) {
  switch (operation.kind) {
    case OperationKind::Convolution: return "convolution";
    case OperationKind::MatMul: return "matrix product";
    case OperationKind::Depthwise: return "depthwise";
    case OperationKind::Pool: return poolName(static_cast<uint32_t>(operation.poolMode));
    case OperationKind::Resize: return resizeName(static_cast<uint32_t>(operation.resizeMode));
    default: return elementwiseName(static_cast<uint32_t>(operation.elementwiseMode));
  }
}

std::string describeValues(const Operand& operand) {
  switch (operand.home) {
    case Operand::Home::Memory: return describeMap(operand);
    case Operand::Home::ChainingBuffer: return formatText("buffer {}", operand.buffer);
    case Operand::Home::Scalar: return formatText("{}", int64_t{operand.scalar} - operand.zeroPoint);
    default: return "accumulators";
  }
}

std::string describeOperation(const Operation& operation) {
  std::string text(nameOf(operation));
  if (operation.hasWeights() || operation.kind == OperationKind::Pool) text += describeWindow(operation);
  text += ", " + describeValues(operation.input);
  if (operation.input2.isPresent()) text += " and " + describeValues(operation.input2);
  if (operation.accumulatorInput == AccumulatorInput::Keep) text += " and accumulators";
  text += " -> " + describeValues(operation.output);
  if (operation.transposition != Transposition::Hwc) text += " transposed";
  if (operation.reversal != Reversal::None) text += " reversed";
  if (operation.table.size > 0) text += formatText(", table {}", operation.table.offset / kTableSlotBytes);
  return text;
}

}  // namespace

std::string describeOperand(const machine::Command<Opcode>& command) {
  const uint32_t parameter = command.parameter;
  switch (command.opcode) {
    case Opcode::OpPool: return formatText("{} ({})", parameter, poolName(parameter));
    case Opcode::OpResize: return formatText("{} ({})", parameter, resizeName(parameter));
    case Opcode::OpElementwise: return formatText("{} ({})", parameter, elementwiseName(parameter));
    case Opcode::OfmScale:
    case Opcode::IfmScale:
    case Opcode::Ifm2Scale:
      return formatText("{} >> {}, rounding {} at {}", command.data, field::kScaleShift.unpack(parameter),
                        field::kRounding.unpack(parameter), field::kDoubleRoundShift.unpack(parameter));
    case Opcode::OpScalar: return formatText("{}", static_cast<int32_t>(command.data));
    case Opcode::OpStop:
    case Opcode::IfmPrecision:
    case Opcode::Ifm2Precision:
    case Opcode::OfmPrecision:
    case Opcode::KernelStride:
    case Opcode::AccFormat:
    case Opcode::WeightFormat:
    case Opcode::Activation:
    case Opcode::Dma0SrcRegion:
    case Opcode::Dma0DstRegion: return formatText("{:#x}", parameter);
    case Opcode::IfmZeroPoint:
    case Opcode::Ifm2ZeroPoint:
    case Opcode::OfmZeroPoint:
    case Opcode::ActivationMin:
    case Opcode::ActivationMax: return formatText("{}", static_cast<int16_t>(parameter));
    default: return {};
  }
}

std::string describe(const KernelStep& kernel) {
  const Operation& first = kernel.operations.front();
  const Hwc& micro = first.microBlock.shape;
  std::string text = formatText("{}, block {}x{}x{} of {}x{}x{}", describeOperation(first), first.block.h,
                                first.block.w, first.block.c, micro.h, micro.w, micro.c);
  if (first.partKernelFirst) text += ", part-kernel-first";
  if (first.hasWeights()) {
    text += formatText(", {} bytes of {}{}weights in region {}", first.weightBytes(), first.fastDecoder ? "fast " : "",
                       first.sparse ? "sparse " : "", first.weights[0].region);
  }
  for (size_t index = 1; index < kernel.operations.size(); ++index)
    text += "; then " + describeOperation(kernel.operations[index]);
  return text;
}

std::string describe(const TransferStep& transfer) {
  const auto placeOf = [](const TransferStep::Side& side) {
    return describePlace(side.run) + (side.isIndexed ? " by index" : "");
  };
  return formatText("transfer of {}{} bytes, {} -> {}",
                    transfer.runs() == 1 ? "" : formatText("{} x ", transfer.runs()), transfer.source.run.size,
                    placeOf(transfer.source), placeOf(transfer.destination));
}

}  // namespace lateen::u85::sim
