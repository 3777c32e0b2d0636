#include "target/target.h"

#include "target/u55/target.h"
#include "target/u85/target.h"

namespace lateen {

std::unique_ptr<Target> makeTarget(const System& system) {
  return system.accelerator.family == NpuFamily::U85 ? u85::makeTarget(system) : u55::makeTarget(system);
}

}  // namespace lateen
