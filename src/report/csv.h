#pragma once

#include <string>

#include "report/report.h"

// Vela's two tables, with its columns and units.
namespace lateen {

std::string renderSummaryCsv(const Report& report);
std::string renderLayersCsv(const Report& report);

}  // namespace lateen
