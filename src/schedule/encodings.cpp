#include "schedule/encodings.h"

namespace lateen {

const std::vector<Bytes>& Encodings::weights(const Load& load) {
  const auto [entry, isNew] = streams_.try_emplace({costs_.constants(load.node).sameWeightsAs, load.slice});
  if (isNew) entry->second = costs_.target().encodeWeights(workload_.kernel(load.node), load.slice);
  return entry->second;
}

int64_t Encodings::bytes(const Load& load) {
  int64_t total = costs_.constants(load.node).operandBytes;
  if (!workload_.kernel(load.node).weights) return total;
  for (const Bytes& stream : weights(load)) total += std::ssize(stream);
  return total + costs_.target().recordBytes(load.slice.channels, load.slice.form);
}

}  // namespace lateen
