#include "target/target.h"

#include "target/u55/target.h"

namespace lateen {

std::unique_ptr<Target> makeTarget(const System& system) { return u55::makeTarget(system); }

}  // namespace lateen
