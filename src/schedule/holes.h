#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace lateen {

struct Interval {
  int64_t begin = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t size() const { return end - begin; }
};

// Apart, and in order.
using Intervals = std::vector<Interval>;

Intervals intersect(const Intervals& some, const Intervals& others);
void subtract(Intervals& intervals, Interval taken);

// The SRAM that is free during each segment.
class Holes {
 public:
  Holes(int32_t segments, int64_t limit);

  void take(int32_t first, int32_t last, Interval interval);
  void release(int32_t segment, Interval interval);
  [[nodiscard]] const Intervals& at(int32_t segment) const { return free_[segment]; }
  [[nodiscard]] Intervals throughout(int32_t first, int32_t last) const;
  [[nodiscard]] int64_t largest(int32_t segment) const;

 private:
  // What is free throughout the `index`th run of 2^level segments.
  const Intervals& inRun(int level, int32_t index) const;
  Intervals& toChange(int32_t segment);

  int64_t limit_;
  std::vector<Intervals> free_;
  mutable std::vector<std::vector<std::optional<Intervals>>> runs_;  // from level 1 up, as far as they have been needed
};

}  // namespace lateen
