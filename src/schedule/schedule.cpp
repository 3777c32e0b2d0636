#include "schedule/schedule.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "schedule/candidates.h"
#include "schedule/prefetch.h"

namespace lateen {
namespace {

class Chooser {
 public:
  Chooser(std::span<const KernelGraph> variants, Target& target, const ScheduleOptions& options)
      : options_(options), budget_(options.sramBudget.value_or(INT64_MAX)) {
    for (const KernelGraph& graph : variants) {
      problems_.push_back(
          std::make_shared<SchedulingProblem>(graph, target, options.separateIoRegions, options.optimisations));
      search(problems_.back());
    }
  }

  // If the real weights spoil the plan that their estimates promised, it searches once more with their real sizes.
  Schedule run() {
    std::vector<Candidate> curve = front();
    const Candidate promised = choose(curve);
    auto [best, plan] = realise(promised);
    if (scoreOf(best) > scoreOf(promised) + (scoreOf(promised) / 100)) {
      learnSizes(*best.problem, plan);
      search(best.problem);
      curve = front();
      auto second = realise(choose(curve));
      const bool fitsBetter = second.first.sramBytes <= std::max(budget_, best.sramBytes);
      if (fitsBetter && badness(second.first) < badness(best)) std::tie(best, plan) = std::move(second);
    }
    Schedule result{best.problem, std::move(plan), {{best.sramBytes, best.cycles}}};
    for (const Candidate& point : curve) {
      const bool isSmaller = point.sramBytes < best.sramBytes && point.cycles > best.cycles;
      const bool isFaster = point.sramBytes > best.sramBytes && point.cycles < best.cycles;
      const bool standsForBest = point.arrangement == best.arrangement && point.limit == best.limit;
      if ((isSmaller || isFaster) && !standsForBest) result.curve.push_back({point.sramBytes, point.cycles});
    }
    std::ranges::sort(result.curve, {}, &TradeOff::sramBytes);
    return result;
  }

 private:
  void search(const std::shared_ptr<SchedulingProblem>& problem) {
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.problem == problem; });
    for (Candidate& candidate :
         findCandidates(problem, options_.sramBudget, options_.tensorAlignment, options_.optimisations)) {
      candidates_.push_back(std::move(candidate));
    }
  }

  [[nodiscard]] int64_t scoreOf(const Candidate& candidate) const {
    return candidate.cycles + problems_[0]->costs.flashPenalty(candidate.readOnlyBytes);
  }

  // Both ends of the curve run out flat, where much of one buys next to none of the other. So Size gives up 1% of
  // memory only for 4% of time, and Performance without a budget 1% of time only for 12% of memory.
  [[nodiscard]] double badness(const Candidate& candidate) const {
    const auto time = static_cast<double>(scoreOf(candidate) + 1);
    if (options_.forSize) {
      const auto memory = static_cast<double>(candidate.sramBytes + candidate.arrangement->arenaBytes + 1);
      return memory * memory * memory * memory * time;
    }
    if (options_.sramBudget) return time;
    const double cubed = time * time * time;
    return cubed * cubed * cubed * cubed * static_cast<double>(candidate.sramBytes + 1);
  }

  // By rising SRAM, each clearly faster than the one before.
  [[nodiscard]] std::vector<Candidate> front() const {
    std::vector<Candidate> sorted = candidates_;
    std::ranges::stable_sort(
        sorted, {}, [&](const Candidate& candidate) { return std::pair(candidate.sramBytes, scoreOf(candidate)); });
    std::vector<Candidate> kept;
    for (const Candidate& candidate : sorted) {
      const int64_t score = scoreOf(candidate);
      if (kept.empty() || (score + (score / 400) < scoreOf(kept.back()) && candidate.cycles < kept.back().cycles))
        kept.push_back(candidate);
    }
    ensure(!kept.empty(), "there is a plan");
    return kept;
  }

  [[nodiscard]] Candidate choose(const std::vector<Candidate>& curve) const {
    // Size counts an arena outside the SRAM too, so its choice need not be on the curve.
    const std::vector<Candidate>& all = options_.forSize ? candidates_ : curve;
    const Candidate* best = &curve.front();
    for (const Candidate& candidate : all) {
      if (candidate.sramBytes <= budget_ && badness(candidate) < badness(*best)) best = &candidate;
    }
    return *best;
  }

  [[nodiscard]] std::pair<Candidate, Plan> realise(Candidate candidate) const {
    SchedulingProblem& problem = *candidate.problem;
    const auto planWithin = [&](int64_t limit) {
      return planFetches(problem.workload, problem.costs, candidate.arrangement, limit, candidate.policy,
                         &problem.encodings);
    };
    Plan plan = planWithin(candidate.limit);
    if (plan.sramBytes > (options_.forSize ? candidate.sramBytes : std::max(budget_, candidate.sramBytes)))
      plan = planWithin(candidate.sramBytes);
    // Estimates err high, so under a close budget the real weights may find room where those did not.
    if (!options_.forSize && candidate.limit < budget_ && budget_ / 2 < candidate.limit) {
      Plan roomier = planWithin(budget_);
      if (roomier.cycles + (roomier.cycles / 50) < plan.cycles) plan = std::move(roomier);
    }
    candidate.takeFigures(plan);
    return {std::move(candidate), std::move(plan)};
  }

  static void learnSizes(SchedulingProblem& problem, const Plan& plan) {
    std::map<std::pair<int32_t, WeightForm>, std::map<int32_t, int64_t>> bytesOfSlices;
    for (const Job& job : plan.jobs) {
      if (job.load == kNone || !problem.workload.kernel(job.stripe.node).weights) continue;
      const Load& load = plan.loads[job.load];
      int64_t& bytes = bytesOfSlices[{job.stripe.node, load.slice.form}][job.firstChannel] = 0;
      for (const Bytes& stream : problem.encodings.weights(load)) bytes += std::ssize(stream);
    }
    for (const auto& [key, slices] : bytesOfSlices) {
      int64_t total = 0;
      for (const auto& [firstChannel, bytes] : slices) total += bytes;
      problem.costs.learnWeightBytes(key.first, key.second, total);
    }
  }

  const ScheduleOptions& options_;
  int64_t budget_;
  std::vector<std::shared_ptr<SchedulingProblem>> problems_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Schedule schedule(std::span<const KernelGraph> variants, Target& target, const ScheduleOptions& options) {
  return Chooser(variants, target, options).run();
}

}  // namespace lateen
