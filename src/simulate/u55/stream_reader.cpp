#include "simulate/u55/stream_reader.h"

namespace lateen::u55::sim {

std::optional<Command> commandAt(std::span<const uint32_t> stream, int32_t word) {
  const auto index = static_cast<size_t>(word);
  if (index >= stream.size()) return std::nullopt;
  Command command{static_cast<Opcode>(stream[index] & 0xFFFFU), stream[index] >> 16U};
  if (hasData(command.opcode)) {
    if (index + 1 >= stream.size()) return std::nullopt;
    command.data = stream[index + 1];
  }
  return command;
}

std::optional<Event> StreamReader::next() {
  while (!log_.isFull()) {
    log_.moveTo(position_);
    const std::optional<Command> command = commandAt(stream_, position_);
    if (!command) {
      log_.report(HazardKind::MalformedStream, "the stream ends without OP_STOP");
      break;
    }
    if (toString(command->opcode).empty()) {
      log_.report(HazardKind::MalformedStream, "{:#06x} is no command", static_cast<int>(command->opcode));
      break;
    }
    position_ += command->words();
    switch (command->opcode) {
      case Opcode::OpStop:
        if (command->parameter != kStopParameter) {
          log_.report(HazardKind::MalformedStream, "OP_STOP's parameter must be {:#x}", kStopParameter);
        }
        return std::nullopt;
      case Opcode::OpIrq:
      case Opcode::OpPmuMask: break;
      case Opcode::OpConv:
      case Opcode::OpDepthwise:
      case Opcode::OpPool:
      case Opcode::OpElementwise: return registers_.readKernel(command->opcode, command->parameter);
      case Opcode::OpDmaStart: return registers_.readTransfer();
      case Opcode::OpDmaWait:
      case Opcode::OpKernelWait:
        return WaitStep{command->opcode == Opcode::OpDmaWait, static_cast<int>(command->parameter)};
      default: registers_.set(command->opcode, command->parameter, command->data);
    }
  }
  return std::nullopt;
}

}  // namespace lateen::u55::sim
