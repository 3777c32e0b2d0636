#pragma once

#include "simulate/simulator.h"

namespace lateen::u55::sim {

// Prices each step from its registers, and replays the stream on a Timeline.
CycleEstimate estimateStream(const Payload& payload, System system);

}  // namespace lateen::u55::sim
