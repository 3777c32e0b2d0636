#include <algorithm>
#include <bit>

#include "lower/window/families.h"
#include "lower/window/operands.h"
#include "lower/window/sliding.h"
#include "lower/window/sum.h"

namespace lateen {
namespace {

struct Reduction {
  std::vector<bool> reduced;
  int64_t count = 1;  // of the elements that make one result
};

Reduction checkedReduction(const Builder& builder, const Operator& op) {
  requireOperands(op, 2);
  const Tensor& input = builder.tensor(op.inputs[0]);
  const Tensor& output = builder.tensor(op.outputs[0]);
  requireSameType(input, output);
  Reduction reduction{namedAxes(builder, op)};
  for (int axis = 0; axis < input.rank(); ++axis) reduction.count *= reduction.reduced[axis] ? input.shape[axis] : 1;
  require(output.elements() * reduction.count == input.elements(), kWindowOperands, "the input is {} and the output {}",
          toString(input.shape), toString(output.shape));
  return reduction;
}

// TFLite divides the multiplier rather than the sum, keeping as many of its bits as the shift's range allows.
QuantizedMultiplier dividedFactor(QuantizedMultiplier factor, int64_t count) {
  const int headroom = std::min(std::bit_width(static_cast<uint64_t>(count)) - 1, 31 + factor.shift);
  return {static_cast<int32_t>((int64_t{factor.multiplier} << headroom) / count), factor.shift - headroom};
}

void lowerSumOrMean(Builder& builder, const Operator& op) {
  const Reduction reduction = checkedReduction(builder, op);
  const double inputScale = builder.tensor(op.inputs[0]).quantization.scale();
  const QuantizedMultiplier factor =
      quantizeMultiplier(inputScale / builder.tensor(op.outputs[0]).quantization.scale());
  Kernel prototype;
  prototype.scale = hardwareScale(op.kind == OpKind::Mean ? dividedFactor(factor, reduction.count) : factor);
  addSum(builder, prototype, builder.value(op.inputs[0]), reduction.reduced, builder.result(op.outputs[0]));
}

}  // namespace

std::vector<Lowering> reductionLowerings() {
  const std::vector<const Rule*> sumRules =
      layerRules({&kWindowOperands, &kWindowTypes, &kConstantAxes, &kLayerScale, &kReductionSize});
  return {{OpKind::Mean, "MEAN", lowerSumOrMean, sumRules, "Over any axes."},
          {OpKind::Sum, "SUM", lowerSumOrMean, sumRules, "Over any axes."}};
}

}  // namespace lateen
