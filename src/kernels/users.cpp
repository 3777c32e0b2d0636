#include "kernels/users.h"

namespace lateen {

BufferUsers usersOfBuffers(const std::vector<Kernel>& kernels) {
  BufferUsers users;
  for (int32_t index = 0; index < std::ssize(kernels); ++index) {
    for (const auto operand : {&Kernel::input, &Kernel::input2, &Kernel::output}) {
      if (const View& view = kernels[index].*operand; view.valid()) users[view.buffer].push_back({index, operand});
    }
  }
  return users;
}

}  // namespace lateen
