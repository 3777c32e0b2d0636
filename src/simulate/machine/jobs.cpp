#include "simulate/machine/jobs.h"

#include <algorithm>

#include "base/integers.h"

namespace lateen::machine {

Hwc blockCounts(const Hwc& shape, const Hwc& block) {
  return {divideUp(shape.h, block.h), divideUp(shape.w, block.w), divideUp(shape.c, block.c)};
}

std::optional<Box> blockAt(const Hwc& shape, const Hwc& block, int64_t index) {
  const Hwc counts = blockCounts(shape, block);
  if (index < 0 || index >= counts.elements()) return std::nullopt;
  const Hwc start{static_cast<int32_t>(index / counts.c / counts.w) * block.h,
                  static_cast<int32_t>(index / counts.c % counts.w) * block.w,
                  static_cast<int32_t>(index % counts.c) * block.c};
  return Box{start,
             {std::min(block.h, shape.h - start.h), std::min(block.w, shape.w - start.w),
              std::min(block.c, shape.c - start.c)}};
}

std::optional<Box> jobInput(const JobOrder& order, const Hwc& input, int job) {
  const int32_t slices = order.sliceDepth > 0 ? divideUp(input.c, order.sliceDepth) : 1;
  const Window& window = order.window;
  std::optional<Box> box = blockAt(order.output, order.block, job / slices);
  if (!box) return box;
  const int scale = window.upscale == UpscaleMode::None ? 1 : 2;
  const auto toInput = [&](int32_t& start, int32_t& size, int32_t stride, int32_t extent, int32_t padding) {
    const int32_t last = divideDown(((start + size - 1) * stride) + extent - 1 - padding, scale);
    start = divideDown((start * stride) - padding, scale);
    size = last - start + 1;
  };
  toInput(box->start.h, box->shape.h, window.stride.y, window.extent.y, window.padBefore.y);
  toInput(box->start.w, box->shape.w, window.stride.x, window.extent.x, window.padBefore.x);
  if (order.sliceDepth > 0) {
    box->start.c = job % slices * order.sliceDepth;
    box->shape.c = std::min(order.sliceDepth, input.c - box->start.c);
  }
  // An axis of one position may be broadcast.
  for (int32_t Hwc::* axis : {&Hwc::h, &Hwc::w, &Hwc::c}) {
    if (input.*axis > 1) continue;
    box->start.*axis = 0;
    box->shape.*axis = 1;
  }
  return box;
}

}  // namespace lateen::machine
