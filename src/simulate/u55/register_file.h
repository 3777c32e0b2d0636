#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "simulate/u55/step.h"

namespace lateen::u55::sim {

// The registers' values at one point of a stream, and the steps that they describe. Reading a step reports the
// registers that it needs and nobody set, and values that have no meaning; the step is then made of stand-ins.
class RegisterFile {
 public:
  RegisterFile(const Accelerator& accelerator, HazardLog& log) : accelerator_(accelerator), log_(log) {}

  void set(Opcode opcode, uint32_t parameter, uint32_t data) { values_.at(indexOf(opcode)) = {data, parameter, true}; }

  KernelStep readKernel(Opcode start, uint32_t mode);
  TransferStep readTransfer();

 private:
  struct Value {
    uint32_t data = 0;
    uint32_t parameter = 0;
    bool isSet = false;
  };

  static size_t indexOf(Opcode opcode) { return (static_cast<size_t>(opcode) & 0xFFU) + (hasData(opcode) ? 256 : 0); }

  const Value& read(Opcode opcode);
  // `value`, which is all or part of the register, if it is at most `most`.
  int32_t limited(Opcode opcode, uint32_t value, uint32_t most);
  int32_t number(Opcode opcode, uint32_t most = UINT16_MAX) { return limited(opcode, read(opcode).parameter, most); }
  int32_t quantity(Opcode opcode, bool isSigned);
  uint32_t flags(Opcode opcode, uint32_t allowed);
  int64_t address(Opcode opcode);
  int64_t stride(Opcode opcode);
  Factor factor(Opcode opcode) { return {read(opcode).data, number(opcode, 63)}; }

  FeatureMap readMap(const MapRegisters& registers, Hwc shape, Field size);
  void readWindow(KernelStep& kernel);
  void readSecondOperand(KernelStep& kernel);
  void readWeights(KernelStep& kernel);
  void readOutputStage(KernelStep& kernel);

  Accelerator accelerator_;
  HazardLog& log_;
  std::array<Value, 512> values_{};
};

}  // namespace lateen::u55::sim
