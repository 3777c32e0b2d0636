#include "schedule/holes.h"

#include <algorithm>

namespace lateen {

Intervals intersect(const Intervals& some, const Intervals& others) {
  Intervals common;
  auto a = some.begin();
  auto b = others.begin();
  while (a != some.end() && b != others.end()) {
    const Interval both{std::max(a->begin, b->begin), std::min(a->end, b->end)};
    if (both.size() > 0) common.push_back(both);
    ++(a->end < b->end ? a : b);
  }
  return common;
}

void subtract(Intervals& intervals, Interval taken) {
  const auto first = std::ranges::upper_bound(intervals, taken.begin, {}, &Interval::end);
  const auto last = std::ranges::lower_bound(first, intervals.end(), taken.end, {}, &Interval::begin);
  if (first == last || taken.size() == 0) return;
  const Interval below{first->begin, taken.begin};
  const Interval above{taken.end, std::prev(last)->end};
  auto position = intervals.erase(first, last);
  if (above.size() > 0) position = intervals.insert(position, above);
  if (below.size() > 0) intervals.insert(position, below);
}

void Holes::take(int32_t first, int32_t last, Interval interval) {
  for (int32_t segment = first; segment <= last; ++segment) subtract(free_[segment], interval);
}

void Holes::release(int32_t segment, Interval interval) {
  interval.end = std::min(interval.end, limit_);
  if (interval.size() <= 0) return;
  Intervals& free = free_[segment];
  const auto first = std::ranges::lower_bound(free, interval.begin, {}, &Interval::end);
  const auto last = std::ranges::upper_bound(first, free.end(), interval.end, {}, &Interval::begin);
  if (first != last) interval = {std::min(interval.begin, first->begin), std::max(interval.end, std::prev(last)->end)};
  free.insert(free.erase(first, last), interval);
}

Intervals Holes::throughout(int32_t first, int32_t last) const {
  Intervals common = free_[first];
  for (int32_t segment = first + 1; segment <= last && !common.empty(); ++segment)
    common = intersect(common, free_[segment]);
  return common;
}

int64_t Holes::largest(int32_t segment) const {
  int64_t size = 0;
  for (const Interval& hole : free_[segment]) size = std::max(size, hole.size());
  return size;
}

}  // namespace lateen
