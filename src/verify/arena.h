#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/random.h"
#include "graph/graph.h"

namespace lateen {

// The memory of one subgraph's tensors, as TFLite Micro lays it out. Tensors with an offset in the file share one
// block; those that the runtime places get memory of their own. All of it starts as noise.
class Arena {
 public:
  Arena(const Model& model, int32_t subgraph, Random& random);

  [[nodiscard]] bool isPlanned(TensorId tensor) const { return offsets_[tensor] >= 0; }
  [[nodiscard]] int64_t offset(TensorId tensor) const { return offsets_[tensor]; }
  [[nodiscard]] bool overlap(TensorId first, TensorId second) const;

  std::span<uint8_t> memory(TensorId tensor);
  void write(TensorId tensor, ByteSpan bytes);
  // Variable tensors that two subgraphs place at one offset are the same bytes.
  void copySharedVariables(Arena& from);

  // Fills with noise whatever no tensor holds during this operator: the runtime may put anything there.
  void clobberUnused(OperatorId op);

 private:
  struct Lifetime {
    int32_t first = INT32_MAX;
    int32_t last = -1;
  };

  const Graph& graph_;
  Random& random_;
  IdVector<TensorId, int64_t> offsets_;
  IdVector<TensorId, Lifetime> lifetimes_;
  std::vector<TensorId> byOffset_;
  Bytes block_;
  IdVector<TensorId, Bytes> unplanned_;
};

}  // namespace lateen
