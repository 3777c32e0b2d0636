#pragma once

#include <string>

#include "report/report.h"

// The tables behind the `--verbose-*` flags.
namespace lateen {

std::string renderConfigView(const Report& report);
std::string renderGraphView(const Report& report);
std::string renderQuantizationView(const Report& report);
std::string renderScheduleView(const Report& report);
std::string renderAllocationView(const Report& report);
std::string renderPerformanceView(const Report& report);
std::string renderWeightsView(const Report& report);
std::string renderCyclesView(const Report& report);

}  // namespace lateen
