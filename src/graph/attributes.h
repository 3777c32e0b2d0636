#pragma once

#include <cstdint>
#include <variant>

#include "base/bytes.h"
#include "base/shape.h"

namespace lateen {

// The values are TFLite's.
enum class Activation : uint8_t { None, Relu, ReluN1To1, Relu6, Tanh, SignBit };
enum class PaddingMode : uint8_t { Same, Valid };

// CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV and the pools. Only pools have `filter`.
struct WindowAttributes {
  PaddingMode padding = PaddingMode::Same;
  Yx stride{1, 1};
  Yx dilation{1, 1};
  Yx filter{1, 1};
  bool narrowSums = false;  // int16 sums have 32 bits even without a bias that says so
};
struct FullyConnectedAttributes {
  bool keepDimensions = false;
  bool shuffledWeights = false;
  bool narrowSums = false;
};
struct BatchMatmulAttributes {
  bool transposeLeft = false;
  bool transposeRight = false;
};
// CONCATENATION, PACK, UNPACK and GATHER. The axis may be negative.
struct AxisAttributes {
  int32_t axis = 0;
  int32_t batchDimensions = 0;
};
struct StridedSliceAttributes {
  int32_t beginMask = 0;
  int32_t endMask = 0;
  int32_t ellipsisMask = 0;
  int32_t newAxisMask = 0;
  int32_t shrinkAxisMask = 0;
  bool endIsOffset = false;
};
struct ResizeAttributes {
  bool alignCorners = false;
  bool halfPixelCentres = false;
};
// SOFTMAX's beta and LEAKY_RELU's alpha.
struct FactorAttributes {
  float factor = 1;
};
struct GeluAttributes {
  bool approximate = false;
};
struct MirrorPadAttributes {
  bool repeatsEdge = false;  // SYMMETRIC, as against REFLECT
};
// DEPTH_TO_SPACE and SPACE_TO_DEPTH.
struct BlockAttributes {
  int32_t blockSize = 1;
};
struct LstmAttributes {
  float cellClip = 0;
  float projectionClip = 0;
  bool timeMajor = false;
  bool diagonalRecurrence = false;
};
struct SvdfAttributes {
  int32_t rank = 1;
};
// CALL_ONCE has one subgraph, IF then and else, WHILE condition and body.
struct CallAttributes {
  std::vector<int32_t> subgraphs;
};
// VAR_HANDLE: handles with the same container and name are one variable, in any subgraph.
struct VariableAttributes {
  std::string container;
  std::string name;
};
struct CustomAttributes {
  SharedBytes options;
};

using Attributes =
    std::variant<std::monostate, WindowAttributes, FullyConnectedAttributes, BatchMatmulAttributes, AxisAttributes,
                 StridedSliceAttributes, ResizeAttributes, FactorAttributes, GeluAttributes, MirrorPadAttributes,
                 BlockAttributes, LstmAttributes, SvdfAttributes, CallAttributes, VariableAttributes, CustomAttributes>;

}  // namespace lateen
