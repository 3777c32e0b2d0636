#pragma once

#include <memory>

#include "target/target.h"

namespace lateen::u55 {

// Serves Ethos-U55 and U65.
std::unique_ptr<Target> makeTarget(const System& system);

}  // namespace lateen::u55
