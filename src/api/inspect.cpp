#include "api/api.h"
#include "formats/model_file.h"

namespace lateen {

InspectResult inspect(const SharedBytes& compiled, SystemSettings settings, bool withDisassembly) {
  const Model model = readCompiledModel(compiled);
  if (const auto accelerator = compiledAccelerator(model)) {
    settings.accelerator = accelerator->name;
    if (settings.memoryMode.empty() && settings.board.empty()) {
      // Only a U65 can have a dedicated cache, and its default has one.
      settings.memoryMode = usesDedicatedCache(model) ? defaultMemoryMode(accelerator->family) : "Shared_Sram";
    }
  }
  const System system = resolveSystem(settings).system;
  return {inspectModel(model, system, withDisassembly), system};
}

}  // namespace lateen
