#pragma once

#include <memory>

#include "target/target.h"

namespace lateen::u85 {

std::unique_ptr<Target> makeTarget(const System& system);

}  // namespace lateen::u85
