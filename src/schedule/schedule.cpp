#include "schedule/schedule.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "schedule/prefetch.h"

namespace lateen {
namespace {

constexpr int32_t kMostRungs = 14;
constexpr int32_t kTighterTries = 5;
constexpr size_t kLendingArrangements = 6;
constexpr std::array<FetchPolicy, 4> kPolicies{{{true}, {false}, {true, 16384}, {true, 4096}}};

// A plan priced from estimated weight sizes, and how to make it again.
struct Candidate {
  std::shared_ptr<const Arrangement> arrangement;
  int64_t limit = 0;
  FetchPolicy policy;
  int64_t sramBytes = 0;
  int64_t cycles = 0;
  int64_t score = 0;  // the cycles, and what the commands are worth
};

// Budgets from `least` to `most` that grow by at least an eighth each.
std::vector<int64_t> ladder(int64_t least, int64_t most, int32_t rungs) {
  for (int64_t divisor = 8;; divisor = std::max<int64_t>(1, divisor - 1), ++rungs) {
    std::vector<int64_t> budgets;
    for (int64_t budget = least; budget < most; budget = roundUp(budget + (budget / divisor) + 1, kArenaAlignment)) {
      budgets.push_back(budget);
    }
    budgets.push_back(most);
    if (std::ssize(budgets) <= rungs || divisor == 1) return budgets;
  }
}

class Search {
 public:
  Search(const Workload& workload, Costs& costs, const Layout& layout, const ScheduleOptions& options)
      : workload_(workload), costs_(costs), options_(options) {
    menus_.emplace_back(workload, layout, costs, options.optimisations);
    if (layout.sram() == Region::Cache) addSpillingMenus(layout);
  }

  void climb() {
    int64_t least = INT64_MAX;
    for (const Menu& menu : menus_) least = std::min(least, menu.leastSram());
    int64_t roomy = least;
    for (const Segment& segment : menus_[0].fastestWithin(INT64_MAX).value_or(std::vector<Segment>()))
      roomy = std::max(roomy, segment.sram);
    tryBudget(least, false);
    for (const int64_t budget : ladder(std::max(least, roomy / 64), roomy, kMostRungs)) tryBudget(budget, false);
    // Beyond that, more SRAM only lets constants be fetched further ahead.
    for (const int64_t budget : ladder(roomy + (roomy / 4), roomy + (roomy / 4) + costs_.totalConstantBytes(), 4))
      tryBudget(budget, false);
  }

  // A plan that needs less than the budget can lend the rest to fetching ahead, which may beat one that needs it all.
  void fill(int64_t budget) {
    tryBudget(budget, true);
    std::vector<std::shared_ptr<const Arrangement>> fitting;
    for (auto candidate = candidates_.rbegin(); candidate != candidates_.rend(); ++candidate) {
      if (candidate->arrangement->sramBytes <= budget &&
          std::ranges::find(fitting, candidate->arrangement) == fitting.end()) {
        fitting.push_back(candidate->arrangement);
      }
    }
    fitting.resize(std::min(fitting.size(), kLendingArrangements * menus_.size()));
    for (const auto& arrangement : fitting) price(arrangement, budget, kPolicies.size());
  }

  // By rising SRAM, each clearly faster than the one before.
  [[nodiscard]] std::vector<Candidate> front() const {
    std::vector<Candidate> sorted = candidates_;
    std::ranges::stable_sort(
        sorted, {}, [](const Candidate& candidate) { return std::pair(candidate.sramBytes, candidate.score); });
    std::vector<Candidate> kept;
    for (const Candidate& candidate : sorted) {
      if (kept.empty() || candidate.score + (candidate.score / 400) < kept.back().score) kept.push_back(candidate);
    }
    return kept;
  }

 private:
  // With a dedicated cache, buffers above some size stay out of it, except as the rolling buffers of a cascade.
  void addSpillingMenus(const Layout& layout) {
    int64_t cache = 0;
    for (const int64_t live : layout.liveSram()) cache = std::max(cache, live);
    cache = std::min(cache, options_.sramBudget.value_or(cache));
    int32_t spilledBefore = 0;
    for (const int64_t largest : {cache / 2, cache / 5, int64_t{0}}) {
      Layout spilling = layout;
      int32_t spilled = 0;
      for (const BufferId id : workload_.uses.ids()) {
        if (layout.sramBytes(id) <= largest || !workload_.uses[id].isLive()) continue;
        spilling.setRegion(id, Region::Arena);
        ++spilled;
      }
      if (spilled > spilledBefore) menus_.emplace_back(workload_, std::move(spilling), costs_, options_.optimisations);
      spilledBefore = spilled;
    }
  }

  // Placement may need more than the segments' own figures. With `mustFit`, it then tries again with less.
  void tryBudget(int64_t budget, bool mustFit) {
    if (!mustFit && std::ranges::find(tried_, budget) != tried_.end()) return;
    tried_.push_back(budget);
    for (const Menu& menu : menus_) {
      int64_t aim = budget;
      for (int32_t attempt = 0; attempt < kTighterTries; ++attempt) {
        std::optional<std::vector<Segment>> segments = menu.fastestWithin(aim);
        if (!segments) break;
        int64_t planned = 0;
        for (const Segment& segment : *segments) planned = std::max(planned, segment.sram);
        const auto arrangement =
            std::make_shared<const Arrangement>(arrange(workload_, costs_, menu.layout(), std::move(*segments),
                                                        {aim, options_.tensorAlignment, options_.optimisations}));
        price(arrangement, std::max(budget, arrangement->sramBytes), 2);
        if (!mustFit || arrangement->sramBytes <= budget) break;
        aim = planned - std::max<int64_t>(1, (arrangement->sramBytes - budget) * (attempt + 1) / 3);
      }
    }
  }

  void price(const std::shared_ptr<const Arrangement>& arrangement, int64_t limit, size_t policies) {
    if (costs_.target().system().constantPort == costs_.target().system().cachePort) policies = 1;
    for (const FetchPolicy policy : std::span(kPolicies).first(policies)) {
      const Plan plan = planFetches(workload_, costs_, arrangement, limit, policy, nullptr);
      const int64_t steps = std::ssize(plan.jobs) + (std::ssize(plan.fetches) / 3);
      candidates_.push_back(
          {arrangement, limit, policy, plan.sramBytes, plan.cycles, plan.cycles + (steps * costs_.stepPenalty())});
    }
  }

  const Workload& workload_;
  Costs& costs_;
  const ScheduleOptions& options_;
  std::vector<Menu> menus_;
  std::vector<int64_t> tried_;
  std::vector<Candidate> candidates_;
};

// The candidate with the least sram^sramWeight * cycles^cyclesWeight. Both ends of the curve run out flat, where much
// of one buys next to none of the other.
size_t knee(std::span<const Candidate> front, int sramWeight, int cyclesWeight) {
  const auto product = [&](const Candidate& candidate) {
    double value = 1;
    for (int factor = 0; factor < sramWeight; ++factor) value *= static_cast<double>(candidate.sramBytes);
    for (int factor = 0; factor < cyclesWeight; ++factor) value *= static_cast<double>(candidate.score);
    return value;
  };
  return std::ranges::min_element(front, {}, product) - front.begin();
}

}  // namespace

Schedule schedule(const Workload& workload, Costs& costs, const Layout& layout, Encodings& encodings,
                  const ScheduleOptions& options) {
  Search search(workload, costs, layout, options);
  search.climb();
  if (options.sramBudget) search.fill(*options.sramBudget);
  const std::vector<Candidate> front = search.front();
  ensure(!front.empty(), "there is a plan");

  const int64_t budget = options.sramBudget.value_or(INT64_MAX);
  const auto fitting = std::span(front).first(
      std::max<size_t>(1, std::ranges::upper_bound(front, budget, {}, &Candidate::sramBytes) - front.begin()));
  size_t chosen = fitting.size() - 1;
  if (options.forSize) {
    chosen = knee(fitting, 2, 1);
  } else if (!options.sramBudget) {
    chosen = knee(fitting, 1, 12);
  }

  // The real weights are a little larger or smaller than their estimates, but may not move the plan up the curve.
  const Candidate& candidate = front[chosen];
  Schedule result{planFetches(workload, costs, candidate.arrangement, candidate.limit, candidate.policy, &encodings)};
  if (result.plan.sramBytes > std::min(budget, std::max(candidate.sramBytes, options.forSize ? 0 : candidate.limit))) {
    result.plan =
        planFetches(workload, costs, candidate.arrangement, candidate.sramBytes, candidate.policy, &encodings);
  }
  for (const Candidate& point : front) result.curve.push_back({point.sramBytes, point.cycles});
  result.curve[chosen] = {result.plan.sramBytes, result.plan.cycles};
  return result;
}

}  // namespace lateen
