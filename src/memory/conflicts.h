#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/placement.h"

namespace lateen {

// Another block that is live at the same time. Its offset must be at least `above` more than this block's, or at least
// `below` less.
struct Conflict {
  int32_t other = 0;
  int64_t above = 0;
  int64_t below = 0;

  [[nodiscard]] bool allows(int64_t rise) const { return rise >= above || rise <= -below; }
};

class ConflictGraph {
 public:
  explicit ConflictGraph(const PlacementProblem& problem);

  [[nodiscard]] std::span<const Conflict> of(int32_t block) const {
    return std::span(conflicts_).subspan(starts_[block], starts_[block + 1] - starts_[block]);
  }

 private:
  std::vector<size_t> starts_;
  std::vector<Conflict> conflicts_;
};

// The blocks that take any room, earliest first.
std::vector<int32_t> blocksByStart(const PlacementProblem& problem);

int64_t countConflictingPairs(const PlacementProblem& problem);

// The most bytes live at once, less what overlaps could save then.
int64_t peakLiveBytes(const PlacementProblem& problem);

}  // namespace lateen
