#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/text.h"
#include "simulate/hazard.h"

namespace lateen::machine {

// Collects the hazards of one stream.
class HazardLog {
 public:
  void moveTo(int32_t word) { word_ = word; }

  template <typename... Args>
  void report(HazardKind kind, fmt::format_string<Args...> pattern, Args&&... args) {
    hazards_.push_back({kind, word_, formatText(pattern, std::forward<Args>(args)...)});
  }

  [[nodiscard]] size_t count() const { return hazards_.size(); }
  // More would tell nobody anything new.
  [[nodiscard]] bool isFull() const { return count() >= 100; }
  [[nodiscard]] std::vector<Hazard> take() { return std::move(hazards_); }

 private:
  std::vector<Hazard> hazards_;
  int32_t word_ = 0;
};

}  // namespace lateen::machine
