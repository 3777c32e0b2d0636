#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Recognises the way that TensorFlow writes a dilated convolution.
//
//   BATCH_TO_SPACE_ND(CONV_2D(SPACE_TO_BATCH_ND(x, block)), block)   becomes   CONV_2D(PAD(x), dilation = block)
void fuseDilation(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
