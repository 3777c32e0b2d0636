#pragma once

#include <string>

#include "graph/graph.h"
#include "report/report.h"

namespace lateen {

struct CSource {
  std::string stem;  // of both files, and of the names in them
  std::string header;
  std::string source;
};

// The compiled file as an aligned array, with its arena size and the TFLite Micro resolver calls that it needs.
CSource renderCSource(const Report& report, const Model& compiled);

}  // namespace lateen
