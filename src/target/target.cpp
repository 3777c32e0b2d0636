#include "target/target.h"

#include "base/error.h"
#include "target/u55/target.h"

namespace lateen {

std::unique_ptr<Target> makeTarget(const System& system) {
  if (system.accelerator.family == NpuFamily::U85) {
    failInput("Lateen can't yet compile for {}. Choose an Ethos-U55 or U65.", system.accelerator.name);
  }
  return u55::makeTarget(system);
}

}  // namespace lateen
