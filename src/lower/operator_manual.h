#pragma once

#include <string>

namespace lateen {

// The Markdown of docs/operators.md and of `--supported-ops-report`, made from the lowerings and their rules.
std::string operatorManual();

}  // namespace lateen
