#pragma once

#include <string>

#include "report/report.h"

// Inline SVG for the HTML report, which supplies the styles. Each is empty when there is nothing to draw.
namespace lateen {

std::string arenaChart(const Report& report);  // the SRAM, as address against time
std::string curveChart(const Report& report);  // estimated time against SRAM

}  // namespace lateen
