#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "simulate/machine/register_values.h"
#include "simulate/u85/step.h"

namespace lateen::u85::sim {

// The steps that the registers describe. After a report, the step is made of stand-ins.
class RegisterFile : public machine::RegisterValues<Opcode> {
 public:
  using Event = std::variant<KernelStep, TransferStep, WaitStep>;

  RegisterFile(const Accelerator& accelerator, HazardLog& log)
      : RegisterValues(true, log), geometry_(geometryOf(accelerator)) {}

  // A chain starts with its last operation.
  std::optional<Event> start(Opcode operation, uint32_t parameter);

 private:
  // `value`, which is all or part of the register, if bit `value` of `meanings` is set.
  template <typename Enum>
  Enum oneOf(Opcode opcode, uint32_t value, uint64_t meanings);
  Scaling readScaling(Opcode opcode);
  Operand readOperand(const MapRegisters& registers, Hwc shape, Field size);
  Operand readInput(const MapRegisters& registers, Hwc shape);
  Operand readElementwiseInput(const MapRegisters& registers, Opcode broadcast, Opcode scale, Hwc shape);
  void readElementwise(Operation& operation);
  void readResize(Operation& operation);
  void readAccumulating(Operation& operation);
  void readOutput(Operation& operation);
  void readActivation(Operation& operation);
  Operation readOperation(Opcode start, uint32_t mode);
  std::optional<Event> addToChain(Opcode start, uint32_t mode);
  void forgetOperands();
  TransferStep readTransfer();

  const Geometry& geometry_;
  KernelStep chain_;
  bool isChainSound_ = true;
};

}  // namespace lateen::u85::sim
