#pragma once

#include <string>

#include "report/report.h"

namespace lateen {

struct Verification;

// One page that needs no script and no other file.
std::string renderHtml(const Report& report, const Verification* verification);

}  // namespace lateen
