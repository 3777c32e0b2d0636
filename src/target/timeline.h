#pragma once

#include <array>
#include <cstdint>

namespace lateen {

// What one kernel or transfer would take if it ran alone. All figures are estimated cycles.
struct StepCost {
  int64_t cycles = 0;                // in all, with its start
  int64_t compute = 0;               // for which it keeps the MAC and output units busy
  std::array<int64_t, 2> traffic{};  // for which it keeps each port busy
};

// Follows a command stream through the kernel queue and the transfer queue, which run side by side and share the
// ports. The estimator replays a file through it, and the scheduler tries plans on it. Cheap to copy.
class Timeline {
 public:
  explicit Timeline(int transfersInFlight) : transfersInFlight_(transfersInFlight) {}

  // Each holds the stream until its queue has room.
  void startKernel(const StepCost& cost);
  void startTransfer(const StepCost& cost);
  // Each holds the stream until at most `remaining` are unfinished.
  void waitForKernels(int remaining);
  void waitForTransfers(int remaining);

  [[nodiscard]] int64_t now() const { return now_; }
  [[nodiscard]] int64_t kernelsDone() const { return kernelEnds_[1]; }
  [[nodiscard]] int64_t transfersDone() const { return transferEnds_[1]; }
  [[nodiscard]] int64_t done() const { return kernelsDone() > transfersDone() ? kernelsDone() : transfersDone(); }

 private:
  int transfersInFlight_;
  int64_t now_ = 0;
  std::array<int64_t, 2> kernelEnds_{};  // of the last but one, and of the last
  std::array<int64_t, 2> transferEnds_{};
};

}  // namespace lateen
