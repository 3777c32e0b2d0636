#pragma once

#include <cstdint>
#include <vector>

#include "schedule/costs.h"
#include "schedule/layout.h"
#include "schedule/menu.h"

namespace lateen {

// Some rows of a kernel, or a CPU operator.
struct Stripe {
  int32_t node = 0;
  int32_t segment = 0;
  int32_t firstRow = 0;
  int32_t rows = 0;
};

// Where a buffer is, and from which node to which.
struct Home {
  int64_t offset = 0;
  int64_t size = 0;
  int64_t ringBytes = 0;  // as the views count; 0 if the buffer is whole
  int32_t first = 0;
  int32_t last = -1;
};

// SRAM that a segment sets aside for constants.
struct Reservation {
  int32_t segment = 0;
  bool isResident = false;  // for constants that stay throughout, as against copies that come and go
  int64_t offset = 0;
  int64_t size = 0;
};

// Segments made real: every stripe in order, and an address for every buffer.
struct Arrangement {
  Layout layout;
  std::vector<Segment> segments;
  std::vector<int32_t> segmentOf;  // by node
  std::vector<Stripe> stripes;
  IdVector<BufferId, Home> homes;
  std::vector<Reservation> reservations;
  std::vector<bool> hasResidentConstants;  // by node
  int64_t sramBytes = 0;
  int64_t sramBound = 0;   // which no placement of these blocks could beat
  int64_t arenaBytes = 0;  // where that is not the SRAM
};

struct ArrangeOptions {
  int64_t sram = 0;  // what the segments leave of this goes to faster layouts
  int32_t tensorAlignment = kArenaAlignment;
  Optimisations optimisations;
};

Arrangement arrange(const Workload& workload, Costs& costs, const Layout& layout, std::vector<Segment> segments,
                    const ArrangeOptions& options);

}  // namespace lateen
