#pragma once

#include "passes/rewriting.h"

namespace lateen {

// Replaces elementwise operators that lead from one 8-bit value to another, by whatever types and branches, with one
// table. The reference fills it, so it is exact.
//
//   MUL(x, LOGISTIC(x))   and   QUANTIZE(SQRT(DEQUANTIZE(x)))   each become   LOOKUP(x, table)
void fuseTables(Graph& graph, PinnedTypes pinned);

}  // namespace lateen
