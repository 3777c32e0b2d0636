#pragma once

#include "kernels/kernel.h"

namespace lateen {

// An elementwise kernel may count its elements in any way that its strides allow. A list of positions takes the rows
// and columns of the layer next to it, so that both can share stripes and bricks, and a row of few channels becomes
// fewer positions of more.
void shapeElementwise(Stage& stage);

}  // namespace lateen
