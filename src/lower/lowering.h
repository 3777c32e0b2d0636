#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "lower/builder.h"
#include "lower/rule.h"

namespace lateen {

// How one kind of operator becomes kernels. The operator runs on the NPU exactly when `lower` returns.
struct Lowering {
  OpKind kind;
  std::string_view name;  // "CONV_2D"
  void (*lower)(Builder&, const Operator&);
  std::vector<const Rule*> rules;  // every rule that it can fail, besides commonRules()
  std::string_view note;           // for docs/operators.md: how it is done, where a user would want to know
};

// Checked for every operator before its lowering: that there is one, and that no operand is empty, float or opaque.
std::vector<const Rule*> commonRules();

const std::vector<Lowering>& lowerings();

// Each gathers the lowerings of the folder of its name.
std::vector<Lowering> windowLowerings();
std::vector<Lowering> pointwiseLowerings();
std::vector<Lowering> movementLowerings();
std::vector<Lowering> tosaLowerings();

}  // namespace lateen
