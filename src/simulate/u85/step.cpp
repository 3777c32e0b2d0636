#include "simulate/u85/step.h"

#include <algorithm>

namespace lateen::u85::sim {

int32_t Operation::sliceDepth(const Accelerator& accelerator) const {
  if (partKernelFirst) return 16;
  if (sparse) return input.elementBytes == 1 ? 128 : 64;
  return input.elementBytes == 4 || (accelerator.macs <= 256 && microBlock.shape.c == 16) ? 32 : 64;
}

bool KernelStep::uses(int region) const {
  const auto liesThere = [&](const Operand& operand) { return operand.isInMemory() && operand.region == region; };
  return std::ranges::any_of(operations, [&](const Operation& operation) {
    return liesThere(operation.input) || liesThere(operation.input2) || liesThere(operation.output) ||
           (operation.hasWeights() && operation.weights[0].region == region) ||
           (operation.usesRecords && operation.records.region == region);
  });
}

bool TransferStep::uses(int region) const {
  return source.run.region == region || destination.run.region == region ||
         (indices.size > 0 && indices.region == region);
}

std::array<int32_t Hwc::*, 3> storedAxes(Transposition transposition) {
  switch (transposition) {
    case Transposition::Whc: return {&Hwc::w, &Hwc::h, &Hwc::c};
    case Transposition::Hcw: return {&Hwc::h, &Hwc::c, &Hwc::w};
    case Transposition::Wch: return {&Hwc::w, &Hwc::c, &Hwc::h};
    case Transposition::Chw: return {&Hwc::c, &Hwc::h, &Hwc::w};
    case Transposition::Cwh: return {&Hwc::c, &Hwc::w, &Hwc::h};
    default: return {&Hwc::h, &Hwc::w, &Hwc::c};
  }
}

}  // namespace lateen::u85::sim
