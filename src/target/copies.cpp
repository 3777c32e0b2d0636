#include "target/copies.h"

#include "base/error.h"

namespace lateen {

void copyInHalfWords(Kernel& copy) {
  if (byteSize(copy.input.type) != 4) return;
  ensure(copy.activation == ActivationKind::None, "a 32-bit copy has no table");
  for (View* view : {&copy.input, &copy.output}) {
    view->type = DataType::Int16;
    view->shape.c *= 2;
  }
  copy.clampMin = INT32_MIN;
  copy.clampMax = INT32_MAX;
}

void copyByMaximum(Kernel& copy) {
  if (copy.kind == KernelKind::Copy) copy.kind = KernelKind::Max;
  copy.input.zeroPoint = 0;
  copy.output.zeroPoint = 0;
  copy.input2 = View{.type = copy.input.type};
  copy.scalar = static_cast<int32_t>(minValue(copy.input.type));
  copy.scale = {};
}

}  // namespace lateen
