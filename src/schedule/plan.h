#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "schedule/arrangement.h"
#include "schedule/encodings.h"

namespace lateen {

inline constexpr int32_t kNone = -1;

// One start of the NPU: a stripe of a kernel, for some of its channels. Or a CPU operator.
struct Job {
  Stripe stripe;
  int32_t firstChannel = 0;
  int32_t channels = 0;
  int32_t load = kNone;  // its constants
  PricedTiling direct;   // for reading them where they are
  PricedTiling staged;   // for reading a copy in SRAM
  bool wantsCopy = false;
  int32_t copy = kNone;     // the fetch that made the copy that it reads
  int64_t tableOffset = 0;  // in the table memory
};

// A transfer of a load to SRAM, or of a job's table to the table memory.
struct Fetch {
  int32_t beforeJob = 0;
  int32_t firstJob = 0;  // that needs it
  int32_t lastJob = 0;
  bool isTable = false;
  int64_t offset = 0;
  int64_t bytes = 0;
};

// In which order and in which stripes the kernels run, where everything is, and when constants are fetched.
struct Plan {
  std::shared_ptr<const Arrangement> arrangement;
  std::vector<Load> loads;
  std::vector<int64_t> loadBytes;
  std::vector<Job> jobs;
  std::vector<Fetch> fetches;  // in order
  int64_t sramBytes = 0;
  int64_t cycles = 0;
};

}  // namespace lateen
