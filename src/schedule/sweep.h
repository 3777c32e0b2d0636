#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schedule/layout.h"
#include "schedule/workload.h"

namespace lateen {

// A buffer that is written and read wholly within a sweep.
struct InnerBuffer {
  BufferId buffer;
  int64_t viewedBytes = 0;  // less than the buffer's size if it rolls
  bool transient = false;   // nothing in it has to last from one round to the next
};

// A sweep's output follows its input through memory, and writes over rows that it has finished with.
struct Chase {
  BufferId input;
  BufferId output;
  int64_t lead = 0;  // how far the input must be ahead, in the direction of the sweep
  int64_t saved = 0;
};

// Consecutive kernels that run together in rounds. In each round every kernel, in order, does its next few bands.
//
// A kernel whose result nobody in the sweep reads goes at a steady pace, and every other one keeps just far enough
// ahead of its readers. Nothing here knows a chain from a residual branch or a concatenation: it is all addresses. A
// sweep grows backwards from its last kernel, so that one pass prices every sweep that ends there.
class Sweep {
 public:
  // With `upwards`, it starts at the last rows.
  Sweep(const Workload& workload, const Layout& layout, int32_t last, int32_t rounds, bool upwards);

  // Takes in the kernel before the first. Returns false, leaving the sweep as it was, if that cannot help.
  bool extend();

  [[nodiscard]] int32_t first() const { return first_; }
  // Including those that only lead up to the first rows of the last kernel.
  [[nodiscard]] int32_t rounds() const { return warmUp_ + rounds_; }
  // The bands that the kernel has done before each round, and after the last.
  [[nodiscard]] std::span<const int32_t> progress(int32_t node) const;
  [[nodiscard]] int32_t stripes(int32_t node) const;

  [[nodiscard]] const std::vector<InnerBuffer>& innerBuffers() const { return inner_; }
  // The SRAM that those take, and what they would take whole.
  [[nodiscard]] int64_t innerBytes() const { return lastingBytes_ + transientPeak_; }
  [[nodiscard]] int64_t innerBytesWhole() const { return wholeBytes_; }
  [[nodiscard]] std::optional<Chase> chase() const;

 private:
  // Bands done after round t, were there no first and last: rate * t + lead.
  struct Pace {
    double rate = 0;
    double lead = 0;
  };

  [[nodiscard]] Access oriented(int32_t node, const Access& access) const;
  [[nodiscard]] std::optional<Pace> paceOf(int32_t node, const std::vector<NodeAccess>& readers) const;
  void keepAhead(int32_t node, const NodeAccess& reader, std::span<int32_t> done) const;
  [[nodiscard]] std::vector<int64_t> written(BufferId id) const;
  [[nodiscard]] std::vector<int64_t> needed(BufferId id) const;
  [[nodiscard]] int64_t storedAddress(BufferId id, int64_t viewed, bool roundsUp) const;
  void setLargestOutput(BufferId id);
  void addInner(BufferId id);
  void updateEnds(const Node& node);

  const Workload& workload_;
  const Layout& layout_;
  int32_t first_;
  int32_t last_;
  int32_t rounds_;
  int32_t warmUp_;
  bool upwards_;
  std::vector<int32_t> progress_;  // this and the next two: from the last kernel backwards
  std::vector<Pace> paces_;
  std::vector<int64_t> transientBytes_;
  std::vector<InnerBuffer> inner_;
  int64_t lastingBytes_ = 0;
  int64_t transientPeak_ = 0;
  int64_t wholeBytes_ = 0;
  std::vector<BufferId> consumed_;  // come from before the sweep, and die in it
  BufferId largestOutput_;
  std::vector<int64_t> outputEnds_;  // its written(), as stored
};

}  // namespace lateen
