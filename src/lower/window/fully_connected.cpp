#include "lower/window/fully_connected.h"

#include <algorithm>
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

void lowerFullyConnected(Builder& builder, const Operator& op) {
  FilterOperands operands = filterOperands(builder, op, 0, 2);
  operands.hasSignedZeroPoint = operands.weights->quantization.perTensor();
  const auto& [input, weights, bias, output, outputAxis, hasSignedZeroPoint] = operands;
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

  const Rescaling rescaling{.isWide = operands.hasWideSums(), .isFloatProduct = weights->quantization.perTensor()};
  const std::vector<ChannelScale> records = operands.records(rescaling);
  Kernel kernel{.rounding = rescaling.rounding()};
  fuseActivation(builder, op, kernel);
  const Value to = builder.reshape(builder.result(op.outputs[0]), {rows, outputs});
  if (!weights->isConstant()) {
    requireQuantized(*weights);
    std::vector<int64_t> biases = operands.biasValues();
    require(bias == nullptr || bias->type == DataType::Int32, kProductOperands, "the bias is not int32");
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
           filterRules({&kPlainWeightOrder, &kProductOperands}),
           "The weights may also be computed, as in BATCH_MATMUL."}};
}

}  // namespace lateen
