#include "memory/packer.h"

#include <algorithm>
#include <limits>

namespace lateen {
namespace {

constexpr int64_t kUnplaced = -1;
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max() / 2;

}  // namespace

Packer::Packer(const PlacementProblem& problem, const ConflictGraph& conflicts)
    : problem_(problem), conflicts_(conflicts), lean_(problem.blocks.size()) {
  for (const Overlap& overlap : problem.overlaps) {
    --lean_[overlap.low];
    ++lean_[overlap.high];
  }
}

std::vector<int64_t> Packer::pack(std::span<const int32_t> order, int64_t capacity, int32_t patience,
                                  int64_t stepLimit) {
  offsets_.assign(problem_.blocks.size(), 0);
  struggles_.assign(problem_.blocks.size(), 0);
  for (const int32_t block : order) offsets_[block] = kUnplaced;

  std::vector<int32_t> waiting(order.rbegin(), order.rend());
  while (!waiting.empty()) {
    const int32_t block = waiting.back();
    waiting.pop_back();
    findRanges(block, capacity);
    offsets_[block] = freeOffset(block, capacity);
    if (offsets_[block] != kUnplaced) continue;
    if (struggles_[block] < patience && steps_ < stepLimit) {
      ++struggles_[block];
      offsets_[block] = cheapestOffset();
      evictAround(block, waiting);
    } else {
      findRanges(block, kUnlimited);
      offsets_[block] = std::ranges::find(ranges_, 0, &Range::cost)->lowest;
      capacity = std::max(capacity, offsets_[block] + problem_.blocks[block].size);
    }
  }
  return offsets_;
}

void Packer::findRanges(int32_t block, int64_t capacity) {
  edges_.clear();
  for (const Conflict& conflict : conflicts_.of(block)) {
    const int64_t other = offsets_[conflict.other];
    const int64_t from = other - conflict.above + 1;
    const int64_t to = other + conflict.below;
    if (other == kUnplaced || from >= to) continue;
    const int64_t cost = 1 + struggles_[conflict.other];
    edges_.push_back({from, cost});
    edges_.push_back({to, -cost});
  }
  steps_ += 1 + std::ssize(conflicts_.of(block));
  std::ranges::sort(edges_, {}, &Edge::offset);
  edges_.push_back({kUnlimited, 0});

  ranges_.clear();
  const int64_t alignment = problem_.blocks[block].alignment;
  const int64_t end = capacity - problem_.blocks[block].size + 1;
  int64_t from = 0;
  int64_t cost = 0;
  for (const Edge& edge : edges_) {
    const int64_t to = std::min(edge.offset, end);
    if (to > from) {
      ranges_.push_back({from, (to - 1) / alignment * alignment, cost});
      from = ranges_.back().highest + alignment;
    }
    cost += edge.change;
  }
}

int64_t Packer::freeOffset(int32_t block, int64_t capacity) const {
  const auto lowest = std::ranges::find(ranges_, 0, &Range::cost);
  if (lowest == ranges_.end()) return kUnplaced;
  const auto highest = std::ranges::find(ranges_.rbegin(), ranges_.rend(), 0, &Range::cost);
  const int64_t roomAbove = capacity - problem_.blocks[block].size - highest->highest;
  const bool high = lean_[block] == 0 ? roomAbove < lowest->lowest : lean_[block] > 0;
  return high ? highest->highest : lowest->lowest;
}

// The noise breaks ties, and the cycles that a fixed rule would fall into.
int64_t Packer::cheapestOffset() {
  int64_t best = 0;
  int64_t bestCost = kUnlimited;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const auto consider = [&](int64_t offset) {
      const int64_t cost = ranges_[i].cost * (64 + random_.below(32));
      if (cost >= bestCost) return;
      best = offset;
      bestCost = cost;
    };
    // Only offsets at which the block touches an end of the arena, or a block that stays.
    if (i == 0 || ranges_[i - 1].cost > ranges_[i].cost) consider(ranges_[i].lowest);
    if (i + 1 == ranges_.size() || ranges_[i + 1].cost > ranges_[i].cost) consider(ranges_[i].highest);
  }
  return best;
}

void Packer::evictAround(int32_t block, std::vector<int32_t>& waiting) {
  for (const Conflict& conflict : conflicts_.of(block)) {
    int64_t& other = offsets_[conflict.other];
    if (other == kUnplaced || conflict.allows(other - offsets_[block])) continue;
    other = kUnplaced;
    waiting.push_back(conflict.other);
  }
}

}  // namespace lateen
