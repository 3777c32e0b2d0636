#include "lower/tosa/families.h"
#include "lower/tosa/scaling.h"
#include "lower/window/interpolation.h"
#include "lower/window/resampling.h"
#include "lower/window/sliding.h"

namespace lateen::tosa {
namespace {

constexpr Rule kBilinearSums{"tosa-bilinear-sums",
                             "In int16, the numerators of the two scales have a product of at most 32768.",
                             "Give the scales in their lowest terms, or resize in int8."};

Sampling samplingOf(const Builder& builder, const Operator& op, int axis) {
  const auto mode = op.get<TosaResizeAttributes>();
  int32_t Yx::* along = axis == kRowAxis ? &Yx::y : &Yx::x;
  Sampling sampling{.unit = mode.unit.*along};
  for (int32_t index = 0; index < builder.tensor(op.outputs[0]).shape[axis]; ++index) {
    sampling.positions.push_back((index * mode.step.*along) + mode.offset.*along);
  }
  return sampling;
}

void lowerResize(Builder& builder, const Operator& op) {
  if (op.get<TosaResizeAttributes>().isBilinear) return lowerSums(builder, op);
  builder.define(op.outputs[0], resizedNearest(builder, builder.value(op.inputs[0]), samplingOf(builder, op, kRowAxis),
                                               samplingOf(builder, op, kColumnAxis)));
}

}  // namespace

void addScaledBilinear(Builder& builder, const Operator& op, const Scaling& scaling) {
  const Value input = builder.value(op.inputs[0]);
  const Sampling rows = samplingOf(builder, op, kRowAxis);
  const Sampling columns = samplingOf(builder, op, kColumnAxis);
  require(int64_t{rows.unit} * columns.unit * maxValue(input.type) < (1 << 30), kBilinearSums, "they are {} and {}",
          rows.unit, columns.unit);
  addScaledInterpolation(builder, scaling.prototype(), input, rows, columns, scaling.output);
}

std::vector<Lowering> resizeLowerings() {
  return {{OpKind::TosaResize, "TOSA RESIZE", lowerResize, layerRules({&kBilinearSums, &kRescaledSums}),
           "Any scale, offset and border, in both modes."}};
}

}  // namespace lateen::tosa
