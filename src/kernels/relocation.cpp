#include "kernels/relocation.h"

#include <algorithm>
#include <cstdlib>

namespace lateen {

Relocation::Relocation(const View& from, const View& to) : from_(from), to_(to) {
  std::array<Digit, 3> axes{{{int64_t{from.shape.c} * byteSize(from.type), 1, 1},
                             {from.shape.w, from.strideX, to.strideX},
                             {from.shape.h, from.strideY, to.strideY}}};
  std::ranges::stable_sort(axes, {}, &Digit::from);
  for (const Digit& axis : axes) {
    if (axis.count == 1) continue;
    Digit* inner = digits_.empty() ? nullptr : &digits_.back();
    if (inner != nullptr && axis.from == inner->from * inner->count && axis.to == inner->to * inner->count) {
      inner->count *= axis.count;
    } else {
      digits_.push_back(axis);
    }
  }
}

std::optional<Relocation::Digits> Relocation::digitsOf(int64_t address) const {
  Digits digits{};
  int64_t rest = address - from_.offset;
  if (rest < 0) return std::nullopt;
  for (size_t i = digits_.size(); i-- > 0;) {
    digits[i] = rest / digits_[i].from;
    rest %= digits_[i].from;
    // A source whose axes overlap has bytes that go to several places.
    const bool overlaps = i > 0 && digits_[i].from < digits_[i - 1].from * digits_[i - 1].count;
    if (digits[i] >= digits_[i].count || overlaps) return std::nullopt;
  }
  return rest == 0 ? std::optional(digits) : std::nullopt;
}

std::optional<View> Relocation::apply(const View& view) const {
  const std::optional<Digits> origin = digitsOf(view.offset);
  if (!origin) return std::nullopt;
  Digits lowest = *origin;
  Digits highest = *origin;
  // A step along an axis changes each digit by a fixed amount, as long as none runs out of its range.
  const auto follow = [&](int64_t count, int64_t stride) -> std::optional<int64_t> {
    if (count == 1) return 0;
    const std::optional<Digits> next = digitsOf(view.offset + stride);
    if (!next) return std::nullopt;
    int64_t moved = 0;
    for (size_t i = 0; i < digits_.size(); ++i) {
      const int64_t change = (*next)[i] - (*origin)[i];
      (change < 0 ? lowest : highest)[i] += change * (count - 1);
      if (lowest[i] < 0 || highest[i] >= digits_[i].count) return std::nullopt;
      moved += change * digits_[i].to;
    }
    return moved;
  };
  const int64_t position = int64_t{view.shape.c} * byteSize(view.type);
  const std::optional<int64_t> strideY = follow(view.shape.h, view.strideY);
  const std::optional<int64_t> strideX = follow(view.shape.w, view.strideX);
  if (!strideY || !strideX || follow(position, 1) != (position > 1 ? 1 : 0)) return std::nullopt;

  View moved = view;
  moved.buffer = to_.buffer;
  moved.offset = to_.offset;
  for (size_t i = 0; i < digits_.size(); ++i) moved.offset += (*origin)[i] * digits_[i].to;
  moved.strideX = view.shape.w > 1 ? *strideX : position;
  moved.strideY = view.shape.h > 1 ? *strideY : std::abs(moved.strideX) * view.shape.w;
  const int size = byteSize(view.type);
  if (moved.offset % size != 0 || moved.strideY % size != 0 || moved.strideX % size != 0) return std::nullopt;
  return moved;
}

}  // namespace lateen
