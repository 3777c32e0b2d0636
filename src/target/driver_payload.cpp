#include "target/driver_payload.h"

#include "base/error.h"
#include "target/u55/registers.h"

namespace lateen {

Bytes wrapCommands(const std::vector<uint32_t>& commands, uint32_t configuration, uint32_t architecture) {
  if (std::ssize(commands) * 4 >= u55::kMaxStreamBytes) {
    failInput(
        "The model needs {} bytes of NPU commands in one piece, and the driver takes less than {}. Split the model, "
        "or allow it more SRAM.",
        commands.size() * 4, u55::kMaxStreamBytes);
  }
  std::vector<uint32_t> payload{u55::kPayloadMagic, u55::kPayloadConfigAction, configuration, architecture};
  payload.insert(payload.end(), 3, u55::kPayloadNoOp);
  payload.push_back(u55::streamHeaderWord(static_cast<uint32_t>(commands.size())));
  payload.insert(payload.end(), commands.begin(), commands.end());
  return toBytes(payload);
}

}  // namespace lateen
