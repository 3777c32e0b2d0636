#include "schedule/arrangement.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "memory/placement.h"
#include "schedule/sweep.h"
#include "schedule/upgrades.h"

namespace lateen {
namespace {

constexpr int64_t kPlacementSteps = 400'000;

struct DirectedChase {
  Chase chase;
  bool upwards = false;
};

class Arranger {
 public:
  Arranger(const Workload& workload, Costs& costs, Arrangement& result, const ArrangeOptions& options)
      : workload_(workload),
        costs_(costs),
        options_(options),
        result_(result),
        owners_(workload.uses.size()),
        isLow_(workload.uses.size()) {}

  // Fills in all but the addresses.
  void unroll() {
    result_.stripes.clear();
    result_.reservations.clear();
    result_.hasResidentConstants.assign(workload_.size(), false);
    result_.homes = IdVector<BufferId, Home>(workload_.uses.size());
    const auto segmentAt = [&](int32_t node) -> const Segment& { return result_.segments[result_.segmentOf[node]]; };
    for (const BufferId id : workload_.uses.ids()) {
      const BufferUse& use = workload_.uses[id];
      owners_[id] = id;
      if (!use.isLive()) continue;
      const auto isNode = [&](int32_t time) { return time >= 0 && time < workload_.size(); };
      result_.homes[id] = {.size = result_.layout.storedSize(id),
                           .first = isNode(use.first) ? segmentAt(use.first).first : use.first,
                           .last = isNode(use.last) ? segmentAt(use.last).last : use.last};
    }
    for (int32_t index = 0; index < std::ssize(result_.segments); ++index) unrollSegment(index);
  }

  void place() {
    const Region sram = result_.layout.sram();
    const Placement placement = placeRegion(sram);
    result_.sramBytes = placement.size;
    result_.sramBound = placement.lowerBound;
    if (sram != Region::Arena) result_.arenaBytes = placeRegion(Region::Arena).size;
    placeInOrder(workload_.graph.inputs, Region::Inputs);
    placeInOrder(workload_.graph.outputs, Region::Outputs);
  }

 private:
  [[nodiscard]] Sweep sweepOf(const Segment& segment, bool upwards) const {
    Sweep sweep(workload_, result_.layout, segment.last, segment.rounds, upwards);
    while (sweep.first() > segment.first && sweep.extend()) {
    }
    return sweep;
  }

  // Tensors pass back and forth between the two ends of the arena, and a chase must run towards the end it starts from.
  void unrollSegment(int32_t index) {
    const Segment& segment = result_.segments[index];
    if (workload_.nodes[segment.first].kernel == nullptr) {
      result_.stripes.push_back({segment.first, index});
      passOnSide(segment);
      return;
    }
    const Sweep downwards = sweepOf(segment, false);
    ensure(downwards.first() == segment.first, "a segment's sweep reaches its first kernel");
    const std::optional<Chase> chase =
        options_.optimisations.has(Optimisation::Overlap) ? downwards.chase() : std::nullopt;
    passOnSide(segment);
    if (chase) isLow_[chase->output] = !isLow_[chase->input];
    if (chase && isLow_[chase->input]) {
      const Sweep upwards = sweepOf(segment, true);
      const std::optional<Chase> reverse = upwards.first() == segment.first ? upwards.chase() : std::nullopt;
      if (reverse && upwards.innerBytes() - reverse->saved < downwards.innerBytes()) {
        chases_.push_back({*reverse, true});
        follow(index, upwards, true);
        return;
      }
    }
    if (chase) chases_.push_back({*chase, false});
    follow(index, downwards, false);
    const BufferId shared = segment.rounds == 1 ? result_.layout.inPlaceInput(segment.first) : BufferId{};
    if (shared.valid()) {
      const BufferId output = workload_.nodes[segment.first].write.buffer;
      owners_[output] = owners_[shared];
      isLow_[output] = isLow_[shared];
    }
  }

  void passOnSide(const Segment& segment) {
    BufferId largest;
    for (int32_t node = segment.first; node <= segment.last; ++node) {
      for (const BufferId id : workload_.nodes[node].dying) {
        const bool larger = !largest.valid() || result_.homes[id].size > result_.homes[largest].size;
        if (larger && workload_.uses[id].first < segment.first) largest = id;
      }
    }
    for (int32_t node = segment.first; node <= segment.last && largest.valid(); ++node) {
      for (const BufferId id : workload_.nodes[node].born) isLow_[id] = !isLow_[largest];
    }
  }

  void follow(int32_t index, const Sweep& sweep, bool upwards) {
    const Segment& segment = result_.segments[index];
    for (int32_t round = 0; round < sweep.rounds(); ++round) {
      for (int32_t time = segment.first; time <= segment.last; ++time) {
        const Node& node = workload_.nodes[time];
        const std::span<const int32_t> done = sweep.progress(time);
        const int32_t bands = done[round + 1] - done[round];
        if (bands == 0) continue;
        const int32_t firstRow = (upwards ? node.bands - done[round + 1] : done[round]) * node.bandRows;
        const int32_t rows = std::min(bands * node.bandRows, workload_.kernel(time).output.shape.h - firstRow);
        addStripe({time, index, firstRow, rows});
      }
    }
    for (const InnerBuffer& inner : sweep.innerBuffers()) {
      Home& home = result_.homes[inner.buffer];
      result_.layout.setRegion(inner.buffer, result_.layout.sram());
      home.size = result_.layout.stored(inner.buffer, inner.viewedBytes);
      if (inner.viewedBytes < workload_.graph.buffers[inner.buffer].size) home.ringBytes = inner.viewedBytes;
      if (inner.transient) {
        home.first = workload_.uses[inner.buffer].first;
        home.last = workload_.uses[inner.buffer].last;
      }
    }
    int64_t resident = 0;
    int64_t staging = 0;
    for (int32_t node = segment.first; node <= segment.last; ++node) {
      const Supplied supplied = supplyFor(costs_, node, sweep.stripes(node), segment.provision);
      // The constants of a kernel that runs once need no place of their own.
      const bool stays = supplied.residentBytes > 0 && segment.rounds > 1;
      result_.hasResidentConstants[node] = stays;
      if (stays) resident += supplied.residentBytes;
      staging = std::max(staging, stays ? 0 : supplied.residentBytes + supplied.stagingBytes);
    }
    if (resident > 0) result_.reservations.push_back({.segment = index, .isResident = true, .size = resident});
    if (staging > 0) result_.reservations.push_back({.segment = index, .size = staging});
  }

  // A repeated edge and the end of a ring each need the feature map's second row of tiles, so they get a stripe each.
  void addStripe(Stripe stripe) {
    const Kernel& kernel = workload_.kernel(stripe.node);
    const Segment& segment = result_.segments[stripe.segment];
    const bool mayRoll = workload_.uses[kernel.input.buffer].first >= segment.first;
    if (kernel.window.repeatsEdge && mayRoll && stripe.rows > 1 && stripe.rows < kernel.output.shape.h) {
      const bool atTop = kernel.window.padding.top > 0 && stripe.firstRow == 0;
      const bool atBottom = kernel.window.padding.bottom > 0 && stripe.firstRow + stripe.rows == kernel.output.shape.h;
      if (atTop || atBottom) {
        const int32_t above = atTop ? 1 : stripe.rows - 1;
        result_.stripes.push_back({stripe.node, stripe.segment, stripe.firstRow, above});
        stripe.firstRow += above;
        stripe.rows -= above;
      }
    }
    result_.stripes.push_back(stripe);
  }

  Placement placeRegion(Region region) {
    PlacementProblem problem{.steps = options_.optimisations.has(Optimisation::SearchPlacement) ? kPlacementSteps : 0,
                             .reusesBytes = options_.optimisations.has(Optimisation::ReuseMemory)};
    IdVector<BufferId, int32_t> blockOf(workload_.uses.size(), -1);
    for (const BufferId id : workload_.uses.ids()) {
      if (!workload_.uses[id].isLive() || result_.layout.region(id) != region) continue;
      const Home& home = result_.homes[id];
      int32_t& index = blockOf[owners_[id]];
      if (index < 0) {
        index = static_cast<int32_t>(problem.blocks.size());
        problem.blocks.push_back({home.size, home.first + 1, home.last + 1, kArenaAlignment});
      }
      Block& block = problem.blocks[index];
      block.first = std::min(block.first, home.first + 1);
      block.last = std::max(block.last, home.last + 1);
      if (!workload_.isTemporary(id)) block.alignment = std::lcm(kArenaAlignment, options_.tensorAlignment);
    }
    const size_t bufferBlocks = problem.blocks.size();
    if (region == result_.layout.sram()) {
      for (const Reservation& reservation : result_.reservations) {
        const Segment& segment = result_.segments[reservation.segment];
        problem.blocks.push_back({reservation.size, segment.first + 1, segment.last + 1, kArenaAlignment});
      }
      for (const auto& [chase, upwards] : chases_) {
        const int32_t input = blockOf[owners_[chase.input]];
        const int32_t output = blockOf[owners_[chase.output]];
        const int64_t shrinkage = result_.homes[chase.input].size - result_.homes[chase.output].size;
        problem.overlaps.push_back(upwards ? Overlap{input, output, std::max<int64_t>(0, chase.lead + shrinkage)}
                                           : Overlap{output, input, chase.lead});
      }
    }
    Placement placement = lateen::place(problem);
    for (const BufferId id : workload_.uses.ids()) {
      if (blockOf[owners_[id]] >= 0) result_.homes[id].offset = placement.offsets[blockOf[owners_[id]]];
    }
    for (size_t index = bufferBlocks; index < problem.blocks.size(); ++index) {
      result_.reservations[index - bufferBlocks].offset = placement.offsets[index];
    }
    return placement;
  }

  void placeInOrder(const std::vector<BufferId>& buffers, Region region) {
    int64_t offset = 0;
    for (const BufferId id : buffers) {
      if (result_.layout.region(id) != region) continue;
      result_.homes[id].offset = offset;
      offset = roundUp(offset + result_.homes[id].size, options_.tensorAlignment);
    }
  }

  const Workload& workload_;
  Costs& costs_;
  const ArrangeOptions& options_;
  Arrangement& result_;
  IdVector<BufferId, BufferId> owners_;  // the first of the buffers that take over each other's bytes
  IdVector<BufferId, bool> isLow_;
  std::vector<DirectedChase> chases_;
};

}  // namespace

Arrangement arrange(const Workload& workload, Costs& costs, const Layout& layout, std::vector<Segment> segments,
                    const ArrangeOptions& options) {
  Arrangement plain{layout, std::move(segments)};
  for (int32_t index = 0; index < std::ssize(plain.segments); ++index) {
    plain.segmentOf.resize(plain.segments[index].last + 1, index);
  }
  Arranger arranger(workload, costs, plain, options);
  arranger.unroll();
  Arrangement upgraded = plain;
  if (!upgradeLayout(workload, costs, upgraded, options.sram)) {
    arranger.place();
    return plain;
  }
  Arranger upgradedArranger(workload, costs, upgraded, options);
  upgradedArranger.unroll();
  upgradedArranger.place();
  if (upgraded.sramBytes <= options.sram) return upgraded;
  arranger.place();
  return plain.sramBytes < upgraded.sramBytes ? plain : upgraded;
}

}  // namespace lateen
