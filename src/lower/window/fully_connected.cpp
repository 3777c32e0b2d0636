#include "lower/window/fully_connected.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/integers.h"
#include "lower/window/families.h"
#include "lower/window/operands.h"
#include "lower/window/product.h"
#include "lower/window/sliding.h"

namespace lateen {
namespace {

constexpr Rule kPlainWeightOrder{"plain-weight-order", "The weights are not shuffled.",
                                 "Convert the model again with a current converter."};

constexpr Rule kExactRounding{"exact-rounding",
                              "Under --exact, a 31-bit multiplier rounds every uint8 result as floating point does.",
                              "Quantise to int8, or leave out --exact to allow results that are off by one."};

constexpr int32_t kWidestPlane = 16;
constexpr int32_t kLongestSingleRow = 256;

// The weights are streamed once for each block of the plane, and the MAC array takes pixels two by two. So the rows
// become a plane of even width, or failing that one that wastes little. Zero means that there is none.
int32_t planeWidth(int32_t rows) {
  for (int32_t width = kWidestPlane; width >= 2; width -= 2) {
    if (rows % width == 0 && (rows / width % 2 == 0 || rows % 4 != 0)) return width;
  }
  for (int32_t width = 7; width <= 63 && width * 2 < rows; width += 2) {
    if (rows % width == 0) return width;
  }
  return rows <= kLongestSingleRow ? rows : 0;
}

// Only the sums next to a boundary between two of the 8-bit results can tell the two apart.
bool roundsLikeFloat(Scale scale, double factor) {
  for (int level = -256; level < 256; ++level) {
    const double boundary = std::floor((level + 0.5) / factor);
    if (std::abs(boundary) >= INT32_MAX) continue;
    for (int step = -1; step <= 1; ++step) {
      const int64_t sum = static_cast<int64_t>(boundary) + step;
      const int64_t scaled = ((sum * scale.multiplier) + (int64_t{1} << (scale.shift - 1))) >> scale.shift;
      const int64_t wanted = std::llround(static_cast<double>(sum) * factor);
      if (std::clamp<int64_t>(scaled, -256, 256) != std::clamp<int64_t>(wanted, -256, 256)) return false;
    }
  }
  return true;
}

// LiteRT, the only runtime with this operator for uint8, rescales in floating point, with ties away from zero.
Scale scaleLikeFloat(Builder& builder, double factor) {
  const Scale nearest = hardwareScale(quantizeMultiplier(factor));
  if (nearest.multiplier == 0) return nearest;
  for (const uint32_t multiplier : {nearest.multiplier, nearest.multiplier + 1, nearest.multiplier - 1}) {
    if (multiplier <= INT32_MAX && roundsLikeFloat({multiplier, nearest.shift}, factor))
      return {multiplier, nearest.shift};
  }
  require(!builder.options().exact, kExactRounding, "the factor is {}", factor);
  builder.noteInexact(1, "LiteRT rescales uint8 sums in floating point, which rounds a few the other way");
  return nearest;
}

void lowerFullyConnected(Builder& builder, const Operator& op) {
  FilterOperands operands = filterOperands(builder, op, 0, 2);
  operands.hasSignedZeroPoint = operands.weights->quantization.perTensor();
  const Tensor* input = operands.input;
  const Tensor* weights = operands.weights;
  const Tensor* output = operands.output;
  requireQuantized(*input);
  requireQuantized(*output);
  require(input->type == output->type || input->type == DataType::UInt8, kWindowTypes, "they are {} and {}",
          toString(input->type), toString(output->type));
  require(!op.get<FullyConnectedAttributes>().shuffledWeights, kPlainWeightOrder, "they are shuffled");
  const int32_t outputs = weights->rank() >= 2 ? weights->shape.front() : 1;
  const int32_t inputs = weights->rank() >= 2 ? weights->shape.back() : 1;
  const auto rows = static_cast<int32_t>(input->elements() / inputs);
  require(weights->rank() >= 2 && weights->elements() == int64_t{outputs} * inputs &&
              input->elements() == int64_t{rows} * inputs && output->elements() == int64_t{rows} * outputs,
          kWindowOperands, "weights of {} lead from {} to {}", toString(weights->shape), toString(input->shape),
          toString(output->shape));

  std::vector<ChannelScale> records = operands.records(builder);
  Kernel kernel{.rounding = operands.rescaling.rounding()};
  if (output->type == DataType::UInt8) {
    require(weights->quantization.perTensor(), kConstantFilter, "uint8 weights have several scales");
    const Scale scale = scaleLikeFloat(builder, sumFactor(*input, weights->quantization.scale(), *output));
    for (ChannelScale& record : records) record.scale = scale;
    kernel.rounding = Rounding::Natural;
  }
  fuseActivation(builder, op, kernel);
  const Value to = builder.reshape(builder.result(op.outputs[0]), {rows, outputs});
  if (!weights->isConstant() && input->type == DataType::Int16 && weights->type == DataType::Int8) {
    ComputedFilter filter = computedFilterOf(builder, op, operands);
    filter.weights = builder.reshape(filter.weights, {outputs, 1, 1, inputs});
    const Value from = builder.reshape(builder.value(op.inputs[0]), {1, 1, rows, inputs});
    return addComputedFilter(builder, {kernel, from, builder.reshape(to, {1, 1, rows, outputs})}, filter);
  }
  if (!weights->isConstant()) {
    requireQuantized(*weights);
    std::vector<int64_t> biases = operands.biasValues();
    require(operands.bias == nullptr || operands.bias->type == DataType::Int32, kProductOperands,
            "the bias is not int32");
    if (std::ranges::count(biases, 0) == outputs) biases.clear();
    kernel.scale = records.front().scale;
    const Value left = builder.reshape(builder.value(op.inputs[0]), {rows, inputs});
    addComputedProduct(builder, kernel, left, builder.reshape(builder.value(op.inputs[1]), {outputs, inputs}), biases,
                       to);
    return;
  }
  const bool keepsShape = input->rank() > 0 && input->shape.back() == inputs;
  const Value from = builder.reshape(builder.value(op.inputs[0]), keepsShape ? input->shape : Shape{rows, inputs});
  kernel.channels = records;
  kernel.weights = std::make_shared<const Weights>(Weights{outputs, {1, 1}, inputs, operands.weightValues()});
  addFullyConnected(builder, kernel, from, to);
}

}  // namespace

void addFullyConnected(Builder& builder, const Kernel& prototype, const Value& input, const Value& output) {
  const int32_t inputs = prototype.weights->inputs;
  const int32_t outputs = prototype.weights->outputs;
  const auto rows = static_cast<int32_t>(input.elements() / inputs);
  const std::optional<Value> flatOutput = output.reshaped({rows, outputs});
  const bool isWritable = flatOutput && (outputs == 1 || flatOutput->strides[1] == byteSize(output.type));
  const Value to = isWritable ? *flatOutput : builder.temporary(output.type, {rows, outputs}, output.zeroPoint);
  const auto addPlane = [&](const Value& from, const Value& into, int32_t width) {
    const int32_t height = into.shape[0] / width;
    Layer layer{prototype, builder.reshape(from, {1, height, width, inputs}),
                builder.reshape(into, {1, height, width, outputs})};
    layer.kernel.kind = KernelKind::Convolution;
    addLayer(builder, std::move(layer));
  };

  const bool isImage = input.rank() >= 4 && input.shape[input.rank() - 2] >= 4 && rows > input.shape[input.rank() - 2];
  if (const int32_t width = isImage ? input.shape[input.rank() - 2] : planeWidth(rows); width > 0) {
    addPlane(input, to, width);
  } else {
    const Value from = builder.reshape(input, {rows, inputs});
    const int32_t rest = rows % kWidestPlane;
    addPlane(from.sliced(0, 0, rows - rest), to.sliced(0, 0, rows - rest), kWidestPlane);
    addPlane(from.sliced(0, rows - rest, rest), to.sliced(0, rows - rest, rest), rest);
  }
  if (!isWritable) builder.copy(builder.reshape(to, output.shape), output);
}

std::vector<Lowering> fullyConnectedLowerings() {
  return {{OpKind::FullyConnected, "FULLY_CONNECTED", lowerFullyConnected,
           filterRules({&kPlainWeightOrder, &kProductOperands, &kExactRounding}),
           "The weights may also be computed, as in BATCH_MATMUL."}};
}

}  // namespace lateen
