#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "simulate/payload.h"
#include "simulate/u55/register_file.h"
#include "simulate/u55/step.h"

namespace lateen::u55::sim {

struct Command {
  Opcode opcode = Opcode::OpStop;
  uint32_t parameter = 0;
  uint32_t data = 0;

  [[nodiscard]] int32_t words() const { return hasData(opcode) ? 2 : 1; }
};

// None if the stream ends before the command does.
std::optional<Command> commandAt(std::span<const uint32_t> stream, int32_t word);

struct WaitStep {
  bool forTransfers = false;
  int remaining = 0;
};

using Event = std::variant<KernelStep, TransferStep, WaitStep>;

// Goes through a stream from one kernel, transfer or wait to the next, and keeps the log at its word.
class StreamReader {
 public:
  StreamReader(const Payload& payload, HazardLog& log)
      : stream_(payload.commands), log_(log), registers_(payload.accelerator, log) {}

  // None at the stop, where the stream can't be read further, or once the log is full.
  std::optional<Event> next();
  // Just after the last event's command.
  [[nodiscard]] int32_t position() const { return position_; }

 private:
  std::span<const uint32_t> stream_;
  HazardLog& log_;
  RegisterFile registers_;
  int32_t position_ = 0;
};

}  // namespace lateen::u55::sim
