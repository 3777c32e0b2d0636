// UNIDIRECTIONAL_SEQUENCE_LSTM, unrolled over time, with the four gates side by side in each product.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lower/pointwise/arithmetic.h"
#include "lower/pointwise/families.h"
#include "lower/pointwise/operands.h"
#include "lower/pointwise/tables.h"
#include "lower/window/fully_connected.h"
#include "lower/window/operands.h"

namespace lateen::pointwise {
namespace {

constexpr Rule kPlainLstmRule{
    "plain-lstm",
    "It has four gates and a tanh, and no peepholes, projection or layer normalisation, as in TFLite Micro.",
    "Use a standard Keras LSTM layer.",
};
constexpr Rule kLstmOperandsRule{
    "lstm-operands",
    "The shapes agree, the states are variables, and the cell state is int16 with a scale from 2^-31 to 1.",
    "Convert the model again, with full integer quantisation.",
};

// Positions among the operator's inputs. The gates come in the order input, forget, cell, output.
constexpr size_t kInputWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr size_t kGateBiases = 12;
constexpr size_t kHiddenState = 18;
constexpr size_t kCellState = 19;
// Here the three sigmoids are adjacent: input, forget, output, cell.
constexpr std::array<size_t, 4> kGateOrder{0, 1, 3, 2};

constexpr int kGateExponent = -12;
constexpr double kActivatedScale = 0x1p-15;

// From units of 2^exponent to the built-in functions' 1/12288.
Scale builtInScale(int exponent) {
  const int shift = kGateExponent - exponent;
  return shift >= 0 ? Scale{3, shift} : Scale{3U << -shift, 0};
}

class LstmLowering {
 public:
  LstmLowering(Builder& builder, const Operator& op) : builder_(builder), op_(op) {
    checkVariant();
    checkShapes();
  }

  void run() {
    const Kernel fromInput = gateProduct(operand(0), kInputWeights, true);
    const Kernel fromHidden = gateProduct(operand(kHiddenState), kRecurrentWeights, false);
    const Value hiddenState = builder_.reshape(builder_.value(op_.inputs[kHiddenState]), {batches_, units_});
    const Value cellState = builder_.reshape(builder_.value(op_.inputs[kCellState]), {batches_, units_});
    const Value inputs = timeFirst(builder_.value(op_.inputs[0]));
    const Value outputs = timeFirst(builder_.result(op_.outputs[0])).withZeroPoint(hiddenState.zeroPoint);
    const int32_t steps = inputs.shape[0];

    Value hidden = hiddenState;
    Value cell = cellState.withZeroPoint(0);
    for (int32_t step = 0; step < steps; ++step) {
      const Value inputProduct = multiply(fromInput, inputs.at(0, step));
      const Value gates = compute(builder_, elementwiseKernel(KernelKind::Add), inputProduct,
                                  multiply(fromHidden, hidden), DataType::Int16);
      const Value nextCell =
          step + 1 == steps ? cellState.withZeroPoint(0) : builder_.temporary(DataType::Int16, cell.shape);
      hidden = outputs.at(0, step);
      advance(gates, cell, nextCell, hidden);
      cell = nextCell;
    }
    builder_.copy(hidden, hiddenState);
  }

 private:
  [[nodiscard]] const Tensor& operand(size_t index) const { return builder_.tensor(op_.inputs[index]); }

  [[nodiscard]] Value timeFirst(const Value& sequence) const {
    return op_.get<LstmAttributes>().timeMajor ? sequence : sequence.transposed({1, 0, 2});
  }

  void checkVariant() const {
    for (size_t index = 0; index < std::max<size_t>(op_.inputs.size(), kCellState + 1); ++index) {
      const bool isUsed = index < kRecurrentWeights + 4 || (index >= kGateBiases && index < kGateBiases + 4) ||
                          index == kHiddenState || index == kCellState;
      require(op_.hasInput(index) == isUsed, kPlainLstmRule, "input {} is {}", index, isUsed ? "missing" : "given");
    }
    require(op_.activation == Activation::Tanh, kPlainLstmRule, "its activation is not tanh");
    require(!op_.get<LstmAttributes>().diagonalRecurrence, kPlainLstmRule, "its recurrent weights are diagonal");
  }

  void checkShapes() {
    require(op_.outputs.size() == 1, kLstmOperandsRule, "it has {} outputs", op_.outputs.size());
    const Tensor& input = operand(0);
    const Tensor& output = builder_.tensor(op_.outputs[0]);
    const Tensor& hidden = operand(kHiddenState);
    const Tensor& cell = operand(kCellState);
    for (const Tensor* tensor : {&input, &hidden, &cell}) {
      requireNarrow(*tensor);
      requireQuantised(*tensor);
    }
    requireOneType(input, output);
    requireOneType(input, hidden);
    require(input.rank() == 3 && output.rank() == 3 && input.shape[0] == output.shape[0] &&
                input.shape[1] == output.shape[1],
            kLstmOperandsRule, "it takes {} to {}", toString(input.shape), toString(output.shape));
    batches_ = input.shape[op_.get<LstmAttributes>().timeMajor ? 1 : 0];
    units_ = output.shape[2];
    for (const Tensor* state : {&hidden, &cell}) {
      require(state->isVariable && state->elements() == int64_t{batches_} * units_ && &hidden != &cell,
              kLstmOperandsRule, "'{}' is not a variable of {}x{} of its own", state->name, batches_, units_);
    }
    require(cell.type == DataType::Int16 && scaleOf(cell) >= 0x1p-31 && scaleOf(cell) <= 1, kLstmOperandsRule,
            "the cell state is {} with a scale of {}", toString(cell.type), scaleOf(cell));
  }

  [[nodiscard]] Kernel gateProduct(const Tensor& source, size_t firstWeights, bool hasBias) const {
    const Tensor gate{.type = DataType::Int16, .quantization = {.scales = {0x1p-12F}}};
    const int32_t depth = hasBias ? source.shape[2] : units_;
    const Rescaling rescaling{.isWide = source.type == DataType::Int16 && operand(kGateBiases).type != DataType::Int32,
                              .isFloatProduct = true};
    Weights weights{.outputs = 4 * units_, .inputs = depth};
    Kernel kernel;
    kernel.rounding = rescaling.rounding();
    for (const size_t index : kGateOrder) {
      const Tensor& matrix = operand(firstWeights + index);
      require(matrix.shape == Shape{units_, depth} && matrix.quantization.perTensor(), kLstmOperandsRule,
              "'{}' is {} with {} scales", matrix.name, toString(matrix.shape), matrix.quantization.scales.size());
      const FilterOperands operands{&source, &matrix, hasBias ? &operand(kGateBiases + index) : nullptr, &gate};
      std::ranges::copy(operands.weightValues(), std::back_inserter(weights.values));
      std::ranges::copy(operands.records(rescaling), std::back_inserter(kernel.channels));
    }
    kernel.weights = std::make_shared<const Weights>(std::move(weights));
    return kernel;
  }

  Value multiply(const Kernel& product, const Value& rows) {
    Shape shape = rows.shape;
    shape.back() = 4 * units_;
    Value result = builder_.temporary(DataType::Int16, shape);
    addFullyConnected(builder_, product, rows, result);
    return result;
  }

  void advance(const Value& gates, const Value& cell, const Value& nextCell, const Value& hidden) {
    const double cellScale = scaleOf(operand(kCellState));
    const auto product = [](double factor) {
      return elementwiseKernel(KernelKind::Mul, toScale(checkedFactor(factor, int64_t{1} << 30)));
    };
    const Scale gateScale = builtInScale(kGateExponent);
    const Value sigmoids = applyBuiltIn(builder_, ActivationKind::Sigmoid, gateScale, gates.sliced(1, 0, 3 * units_));
    const auto sigmoid = [&](int32_t position) { return sigmoids.sliced(1, position * units_, units_); };
    const Value candidate =
        applyBuiltIn(builder_, ActivationKind::Tanh, gateScale, gates.sliced(1, 3 * units_, units_));
    const Value added = compute(builder_, product(kActivatedScale * kActivatedScale / cellScale), sigmoid(0), candidate,
                                DataType::Int16);
    const Value kept = compute(builder_, product(kActivatedScale), sigmoid(1), cell, DataType::Int16);

    Kernel sum = elementwiseKernel(KernelKind::Add);
    if (const float clip = op_.get<LstmAttributes>().cellClip; clip > 0) {
      const auto limit = static_cast<int32_t>(std::min<double>(clip / cellScale, INT16_MAX));
      sum = clamped(sum, -limit, limit);
    }
    builder_.elementwise(sum, kept, added, nextCell);

    // TFLite takes the cell's scale for the nearest power of two.
    const int exponent = std::ilogb(cellScale * std::numbers::sqrt2);
    const Value squashed = applyBuiltIn(builder_, ActivationKind::Tanh, builtInScale(exponent), nextCell);
    builder_.elementwise(product(kActivatedScale * kActivatedScale / scaleOf(operand(kHiddenState))), squashed,
                         sigmoid(2), hidden);
  }

  Builder& builder_;
  const Operator& op_;
  int32_t batches_ = 0;
  int32_t units_ = 0;
};

void lowerLstm(Builder& builder, const Operator& op) { LstmLowering(builder, op).run(); }

}  // namespace

std::vector<Lowering> lstmLowerings() {
  return {{OpKind::UnidirectionalSequenceLstm, "UNIDIRECTIONAL_SEQUENCE_LSTM", lowerLstm,
           filterRules({&kPlainLstmRule, &kLstmOperandsRule, &kTypesRule, &kQuantisationRule, &kFactorRule}),
           "Unrolled: ten kernels for each time step."}};
}

}  // namespace lateen::pointwise
