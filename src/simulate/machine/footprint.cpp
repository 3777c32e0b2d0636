#include "simulate/machine/footprint.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/integers.h"

namespace lateen::machine {
namespace {

Lattice makeLattice(int64_t start, int64_t run, std::array<Lattice::Axis, 3> axes) {
  for (Lattice::Axis& axis : axes) {
    if (axis.stride >= 0) continue;
    start += (axis.count - 1) * axis.stride;
    axis.stride = -axis.stride;
  }
  std::ranges::sort(axes, {}, &Lattice::Axis::stride);
  Lattice lattice{.start = start, .end = start + run};
  for (const Lattice::Axis& axis : axes) {
    if (axis.count == 1) continue;
    Lattice::Axis& last = lattice.axes.at(std::max(lattice.rank - 1, 0));
    if (axis.stride == 0) {
      lattice.repeats = true;
    } else if (lattice.rank > 0 && axis.stride == last.count * last.stride) {
      last.count *= axis.count;
    } else if (lattice.rank > 0 || axis.stride != lattice.end - start) {
      lattice.axes.at(lattice.rank++) = axis;
    }
    lattice.end += (axis.count - 1) * axis.stride;
  }
  return lattice;
}

Lattice::Axis outerAxis(const Lattice& lattice) {
  return lattice.rank == 0 ? Lattice::Axis{} : lattice.axes.at(lattice.rank - 1);
}

// What lies at index 0 of the outer axis.
Lattice firstLayer(Lattice lattice) {
  const Lattice::Axis axis = outerAxis(lattice);
  --lattice.rank;
  lattice.end -= (axis.count - 1) * axis.stride;
  return lattice;
}

bool latticesOverlap(const Lattice& a, const Lattice& b, int64_t& effort);

// Whether `layer`, moved by any number of strides from `first` to `last`, overlaps `other`.
bool anyLayerOverlaps(const Lattice& layer, int64_t stride, int64_t first, int64_t last, const Lattice& other,
                      int64_t& effort) {
  first = std::max(first, divideDown(other.start - layer.end, stride) + 1);
  last = std::min(last, divideDown(other.end - 1 - layer.start, stride));
  for (int64_t index = first; index <= last; ++index) {
    if (--effort < 0) failInput("The command stream's strides are too tangled to check. Compile the model again.");
    Lattice moved = layer;
    moved.start += index * stride;
    moved.end += index * stride;
    if (latticesOverlap(moved, other, effort)) return true;
  }
  return false;
}

bool latticesOverlap(const Lattice& a, const Lattice& b, int64_t& effort) {
  if (a.end <= b.start || b.end <= a.start) return false;
  if (a.rank == 0 && b.rank == 0) return true;
  const Lattice::Axis axisA = outerAxis(a);
  const Lattice::Axis axisB = outerAxis(b);
  if (axisA.stride < axisB.stride) return latticesOverlap(b, a, effort);
  if (axisA.stride > axisB.stride) return anyLayerOverlaps(firstLayer(a), axisA.stride, 0, axisA.count - 1, b, effort);
  // With equal strides, only the difference between the two indices matters.
  return anyLayerOverlaps(firstLayer(a), axisA.stride, 1 - axisB.count, axisA.count - 1, firstLayer(b), effort);
}

bool latticeOverlapsItself(const Lattice& lattice, int64_t& effort) {
  if (lattice.repeats || lattice.rank == 0) return lattice.repeats;
  const Lattice::Axis axis = outerAxis(lattice);
  const Lattice layer = firstLayer(lattice);
  return latticeOverlapsItself(layer, effort) || anyLayerOverlaps(layer, axis.stride, 1, axis.count - 1, layer, effort);
}

}  // namespace

Footprint::Footprint(const RegionLayout& layout, const ByteRange& range) : count_(range.size > 0 ? 1 : 0) {
  lattices_[0].start = layout.at(range.region).origin + range.offset;
  lattices_[0].end = lattices_[0].start + range.size;
}

Footprint::Footprint(const RegionLayout& layout, const FeatureMap& map, const Box& box) {
  const int64_t firstBrick = box.start.c / 16;
  const int64_t bricks = map.bricks ? divideUp(box.start.c + box.shape.c, 16) - firstBrick : 1;
  const int64_t depthOffset = map.bricks ? firstBrick * map.strideC : int64_t{box.start.c} * map.elementBytes;
  const int64_t run = int64_t{map.bricks ? 16 : box.shape.c} * map.elementBytes;
  for (const FeatureMap::Tile& tile : map.tiles) {
    const Yx first{std::max(box.start.h, tile.start.y), std::max(box.start.w, tile.start.x)};
    const int32_t rows = std::min(box.start.h + box.shape.h, tile.start.y + tile.extent.y) - first.y;
    const int32_t columns = std::min(box.start.w + box.shape.w, tile.start.x + tile.extent.x) - first.x;
    if (rows <= 0 || columns <= 0) continue;
    const int64_t start = layout.at(map.region).origin + map.pixelOffset(first.y, first.x) + depthOffset;
    lattices_.at(count_++) =
        makeLattice(start, run, {{{columns, map.strideX}, {bricks, map.strideC}, {rows, map.strideY}}});
  }
}

Footprint::Footprint(const RegionLayout& layout, const ByteRange& range, Lattice::Axis inner, Lattice::Axis outer)
    : lattices_{makeLattice(layout.at(range.region).origin + range.offset, range.size, {inner, outer, {}})},
      count_(1) {}

bool Footprint::liesWithin(const Region& region) const {
  return std::ranges::all_of(std::span(lattices_).first(count_), [&](const Lattice& lattice) {
    return lattice.start >= region.origin && lattice.end <= region.origin + region.size;
  });
}

bool Footprint::overlaps(const Footprint& other, int64_t& effort) const {
  for (size_t i = 0; i < count_; ++i) {
    for (size_t j = 0; j < other.count_; ++j) {
      if (latticesOverlap(lattices_[i], other.lattices_[j], effort)) return true;
    }
  }
  return false;
}

bool Footprint::overlapsItself(int64_t& effort) const {
  for (size_t i = 0; i < count_; ++i) {
    if (latticeOverlapsItself(lattices_[i], effort)) return true;
    for (size_t j = 0; j < i; ++j) {
      if (latticesOverlap(lattices_[i], lattices_[j], effort)) return true;
    }
  }
  return false;
}

}  // namespace lateen::machine
