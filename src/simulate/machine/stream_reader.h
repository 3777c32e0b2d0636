#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "simulate/machine/hazard_log.h"
#include "simulate/machine/parts.h"
#include "simulate/payload.h"

namespace lateen::machine {

template <typename Opcode>
struct Command {
  Opcode opcode = Opcode::OpStop;
  uint32_t parameter = 0;
  uint32_t data = 0;

  [[nodiscard]] int32_t words() const { return hasData(opcode) ? 2 : 1; }
  [[nodiscard]] bool setsRegister() const { return hasData(opcode) != ((static_cast<uint32_t>(opcode) & 0x100U) != 0); }
};

// None if the stream ends before the command does.
template <typename Opcode>
std::optional<Command<Opcode>> commandAt(std::span<const uint32_t> stream, int32_t word) {
  const auto index = static_cast<size_t>(word);
  if (index >= stream.size()) return std::nullopt;
  Command<Opcode> command{static_cast<Opcode>(stream[index] & 0xFFFFU), stream[index] >> 16U};
  if (hasData(command.opcode)) {
    if (index + 1 >= stream.size()) return std::nullopt;
    command.data = stream[index + 1];
  }
  return command;
}

// Goes through a stream from one kernel, transfer or wait to the next, and keeps the log at its word. A family's
// RegisterFile says what an operation starts, if anything.
template <typename Opcode, typename RegisterFile>
class StreamReader {
 public:
  using Event = typename RegisterFile::Event;

  StreamReader(const Payload& payload, HazardLog& log)
      : stream_(payload.commands), log_(log), registers_(payload.accelerator, log) {}

  // None at the stop, where the stream can't be read further, or once the log is full.
  std::optional<Event> next() {
    while (const std::optional<Command<Opcode>> command = nextCommand()) {
      const auto [opcode, parameter, data] = *command;
      if (command->setsRegister()) {
        registers_.set(opcode, parameter, data);
      } else if (opcode == Opcode::OpDmaWait || opcode == Opcode::OpKernelWait) {
        return WaitStep{opcode == Opcode::OpDmaWait, static_cast<int>(parameter)};
      } else if (std::optional<Event> event = registers_.start(opcode, parameter)) {
        return event;
      } else if (opcode == Opcode::OpStop) {
        if (parameter != kStopParameter) {
          log_.report(HazardKind::MalformedStream, "OP_STOP's parameter must be {:#x}", kStopParameter);
        }
        break;
      }
    }
    return std::nullopt;
  }
  // Just after the last event's command.
  [[nodiscard]] int32_t position() const { return position_; }

 private:
  std::optional<Command<Opcode>> nextCommand() {
    if (log_.isFull()) return std::nullopt;
    log_.moveTo(position_);
    const auto command = commandAt<Opcode>(stream_, position_);
    if (!command) {
      log_.report(HazardKind::MalformedStream, "the stream ends without OP_STOP");
    } else if (toString(command->opcode).empty()) {
      log_.report(HazardKind::MalformedStream, "{:#06x} is no command", static_cast<int>(command->opcode));
    } else {
      position_ += command->words();
      return command;
    }
    return std::nullopt;
  }

  std::span<const uint32_t> stream_;
  HazardLog& log_;
  RegisterFile registers_;
  int32_t position_ = 0;
};

}  // namespace lateen::machine
