#include "kernels/footprint.h"

#include <algorithm>
#include <cstdlib>

#include "base/integers.h"

namespace lateen {
namespace {

// The footprint without the axes that move by whole periods: the view lies within that interval's repetitions.
ByteInterval footprintModulo(View view, int64_t period) {
  if (view.strideY % period == 0) view.shape.h = 1;
  if (view.strideX % period == 0) view.shape.w = 1;
  return footprint(view);
}

bool interleave(const View& a, const View& b, int64_t period) {
  if (period == 0) return false;
  const ByteInterval first = footprintModulo(a, period);
  const ByteInterval second = footprintModulo(b, period);
  const int64_t shift = first.begin + (divideDown(second.begin - first.begin, period) * period);
  return second.begin - shift >= first.end - first.begin && second.end - shift <= period;
}

}  // namespace

ByteInterval footprint(const View& view) {
  const int64_t down = (view.shape.h - 1) * view.strideY;
  const int64_t across = (view.shape.w - 1) * view.strideX;
  const int64_t begin = view.offset + std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0);
  return {begin, begin + std::abs(down) + std::abs(across) + (int64_t{view.shape.c} * byteSize(view.type))};
}

bool mayOverlap(const View& a, const View& b) {
  if (a.buffer != b.buffer) return false;
  const ByteInterval first = footprint(a);
  const ByteInterval second = footprint(b);
  if (first.end <= second.begin || second.end <= first.begin) return false;
  return std::ranges::none_of(std::array{a.strideX, a.strideY, b.strideX, b.strideY},
                              [&](int64_t stride) { return interleave(a, b, std::abs(stride)); });
}

}  // namespace lateen
