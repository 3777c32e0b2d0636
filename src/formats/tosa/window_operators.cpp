// Convolutions, pools, MATMUL and RESIZE.

#include <algorithm>

#include "formats/tosa/translate.h"

namespace lateen::tosa {
namespace {

constexpr int32_t kLargestStep = 1 << 16;

// The types of a convolution's or a product's input and sums.
void expectSumTypes(const Operands& o) {
  const DataType input = o.input(0).type;
  o.expectTypes((input == DataType::Int8 && o.output().type == DataType::Int32) ||
                (input == DataType::Int16 && o.output().type == DataType::Int48));
}

bool isAveragePool(Op code) { return code == Op_AVG_POOL2D || code == Op_AVG_POOL2D_ADAPTIVE; }
bool isPool(Op code) { return isAveragePool(code) || code == Op_MAX_POOL2D || code == Op_MAX_POOL2D_ADAPTIVE; }

void expectSlide(const TosaSlide& slide, int32_t paddingAfter) {
  const auto [least, most] = std::minmax({slide.taps, slide.stride, slide.dilation});
  expect(least > 0 && most <= kLargestStep && int64_t{slide.taps} * slide.dilation < (1 << 24), Cause::Malformed,
         "{} taps have a stride of {} and a dilation of {}", slide.taps, slide.stride, slide.dilation);
  const auto [narrowest, widest] = std::minmax(slide.padding, paddingAfter);
  expect(narrowest >= -kLargestStep && widest <= kLargestStep, Cause::Malformed, "the padding is {} and {}",
         slide.padding, paddingAfter);
}

// One for each spatial axis; a 2D operator leaves `planes` as it is.
TosaWindowAttributes slidesOf(const Operands& o, const std::vector<int32_t>& taps, const std::vector<int32_t>& stride,
                              const std::vector<int32_t>& dilation, const std::vector<int32_t>& padding) {
  const Shape& input = o.input(0).shape;
  const Shape& output = o.output().shape;
  o.expectShapes(input.size() == taps.size() + 2 && output.size() == input.size() && input[0] == output[0]);
  std::vector<TosaSlide> slides(3 - taps.size());
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    const TosaSlide& slide = slides.emplace_back(taps[axis], stride[axis], dilation[axis], padding[2 * axis]);
    const int32_t after = padding[(2 * axis) + 1];
    expectSlide(slide, after);
    const int64_t last =
        int64_t{input[axis + 1]} + slide.padding + after - 1 - (int64_t{slide.taps - 1} * slide.dilation);
    o.expectShapes(slide.padding >= 0 && after >= 0 && last >= 0 && output[axis + 1] == (last / slide.stride) + 1);
    expect(!isPool(o.code()) || std::max(slide.padding, after) < slide.taps, Cause::Malformed,
           "the padding is as wide as the window");
  }
  return {slides[0], slides[1], slides[2]};
}

const Shape& checkedFilter(const Operands& o, size_t rank) {
  o.expectInputs(5);
  expectSumTypes(o);
  o.expectTypes(isOneOf(o.input(1).type, {DataType::Int4, DataType::Int8}) &&
                isOneOf(o.input(2).type, {DataType::Int32, DataType::Int48}));
  o.expectShapes(o.input(0).shape.size() == rank && o.input(1).shape.size() == rank && o.output().shape.size() == rank);
  o.expectShapes(o.input(2).elements() == 1 || o.input(2).elements() == o.output().shape.back());
  return o.input(1).shape;
}

void becomeFilter(Operands& o, OpKind kind, TosaWindowAttributes window) {
  window.zero = {o.zeroPoint(3, o.input(0).type), o.zeroPoint(4, o.input(1).type)};
  o.become(kind, {o.id(0), o.id(1), o.id(2)}, window);
}

void convolution(Operands& o) {
  const size_t axes = o.code() == Op_CONV3D ? 3 : 2;
  const Shape& weights = checkedFilter(o, axes + 2);
  const int32_t inputs = o.input(0).shape.back();
  const int32_t outputs = o.output().shape.back();
  const bool isDepthwise = o.code() == Op_DEPTHWISE_CONV2D;
  o.expectShapes(isDepthwise ? weights[2] == inputs && weights[2] * weights[3] == outputs
                             : weights.front() == outputs && weights.back() == inputs);
  const Shape taps(weights.begin() + (isDepthwise ? 0 : 1), weights.end() - (isDepthwise ? 2 : 1));
  const auto& options = o.options<Convolution>();
  becomeFilter(o, isDepthwise ? OpKind::TosaDepthwise : OpKind::TosaConvolution,
               slidesOf(o, taps, listOf(options.stride(), axes), listOf(options.dilation(), axes),
                        listOf(options.padding(), 2 * axes)));
}

void transposedConvolution(Operands& o) {
  const Shape& weights = checkedFilter(o, 4);
  const Shape& input = o.input(0).shape;
  const Shape& output = o.output().shape;
  o.expectShapes(input[0] == output[0] && weights[0] == output[3] && weights[3] == input[3]);
  const std::vector<int32_t> stride = listOf(o.options<TransposedConvolution>().stride(), 2);
  const std::vector<int32_t> margins = listOf(o.options<TransposedConvolution>().padding(), 4);
  const auto along = [&](size_t axis) {
    TosaSlide slide{weights[axis + 1], stride[axis], 1, margins[2 * axis]};
    const int32_t after = margins[(2 * axis) + 1];
    expectSlide(slide, after);
    o.expectShapes(std::min(slide.padding, after) > -slide.taps &&
                   output[axis + 1] ==
                       (int64_t{input[axis + 1] - 1} * slide.stride) + slide.padding + after + slide.taps);
    slide.padding = -slide.padding;
    return slide;
  };
  becomeFilter(o, OpKind::TosaTransposeConvolution, {.rows = along(0), .columns = along(1)});
}

// The adaptive pools have their window in three more operands.
void pool(Operands& o) {
  const bool isAverage = isAveragePool(o.code());
  const bool isAdaptive = o.code() == Op_AVG_POOL2D_ADAPTIVE || o.code() == Op_MAX_POOL2D_ADAPTIVE;
  const size_t values = isAverage ? 3 : 1;
  o.expectInputs(values + (isAdaptive ? 3 : 0));
  o.expectOneType({DataType::Int8, DataType::Int16}, 0, 1);
  const auto numbers = [&](size_t operand, auto attribute, size_t size) {
    return isAdaptive ? o.parameters(values + operand, size) : listOf((o.options<Pool>().*attribute)(), size);
  };
  const std::vector<int32_t> taps = numbers(0, &Pool::kernel, 2);
  const std::vector<int32_t> stride = numbers(1, &Pool::stride, 2);
  TosaWindowAttributes window = slidesOf(o, taps, stride, {1, 1}, numbers(2, &Pool::padding, 4));
  o.expectShapes(o.input(0).shape.back() == o.output().shape.back());
  if (isAverage) window.zero = {.input = o.zeroPoint(1, o.output().type), .output = o.zeroPoint(2, o.output().type)};
  o.become(isAverage ? OpKind::TosaAveragePool : OpKind::TosaMaxPool, {o.id(0)}, window);
}

void matmul(Operands& o) {
  o.expectInputs(4);
  expectSumTypes(o);
  const DataType type = o.input(0).type;
  o.expectTypes(o.input(1).type == type);
  const Shape& left = o.input(0).shape;
  const Shape& right = o.input(1).shape;
  const bool transposes = o.code() == Op_MATMUL_T;
  o.expectShapes(left.size() == 3 && right.size() == 3 && (left[0] == right[0] || (transposes && right[0] == 1)) &&
                 left[2] == right[transposes ? 2 : 1] &&
                 o.output().shape == Shape{left[0], left[1], right[transposes ? 1 : 2]});
  o.become(OpKind::TosaMatmul, {o.id(0), o.id(1)},
           TosaAttributes{.zero = {o.zeroPoint(2, type), o.zeroPoint(3, type)}, .transposesRight = transposes});
}

void resize(Operands& o) {
  o.expectInputs(4);
  const bool isBilinear = o.options<Sampling>().mode() == ResizeMode_BILINEAR;
  isBilinear ? expectSumTypes(o) : o.expectOneType({DataType::Int8, DataType::Int16}, 0, 1);
  const Shape& input = o.input(0).shape;
  const Shape& output = o.output().shape;
  o.expectShapes(input.size() == 4 && output.size() == 4 && input[0] == output[0] && input[3] == output[3]);
  const std::vector<int32_t> scale = o.parameters(1, 4);
  const std::vector<int32_t> offset = o.parameters(2, 2);
  const std::vector<int32_t> border = o.parameters(3, 2);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int32_t unit = scale[2 * axis];
    const int32_t step = scale[(2 * axis) + 1];
    expect(unit > 0 && unit <= 2048 && step > 0 && step < 16 * unit && offset[axis] >= -unit && border[axis] < unit,
           Cause::Malformed, "it scales by {}/{} with the offset {} and the border {}", unit, step, offset[axis],
           border[axis]);
    const int64_t last = (int64_t{input[axis + 1] - 1} * unit) - offset[axis] + border[axis];
    o.expectShapes(last >= 0 && output[axis + 1] == (last / step) + 1 &&
                   std::max(input[axis + 1], output[axis + 1]) <= 16384);
  }
  o.become(OpKind::TosaResize, {o.id(0)},
           TosaResizeAttributes{{scale[0], scale[2]}, {scale[1], scale[3]}, {offset[0], offset[1]}, isBilinear});
}

}  // namespace

bool translateWindow(Operands& operands) {
  switch (operands.code()) {
    case Op_AVG_POOL2D:
    case Op_AVG_POOL2D_ADAPTIVE:
    case Op_MAX_POOL2D_ADAPTIVE:
    case Op_MAX_POOL2D: pool(operands); return true;
    case Op_CONV2D:
    case Op_CONV3D:
    case Op_DEPTHWISE_CONV2D: convolution(operands); return true;
    case Op_MATMUL:
    case Op_MATMUL_T: matmul(operands); return true;
    case Op_RESIZE: resize(operands); return true;
    case Op_TRANSPOSE_CONV2D: transposedConvolution(operands); return true;
    default: return false;
  }
}

}  // namespace lateen::tosa
