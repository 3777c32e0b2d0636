#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "graph/graph.h"

// A graph as text, one operator a line:
//
//   input %0:int8:1x8x8x3:0.5@-1
//   %1:int8:1x3x8x8:0.5@-1 = TRANSPOSE %0 int32:4:=0,3,1,2
//   %2:int8:1x3x8x8:0.25@0 = ADD %1 int8:scalar:0.1@0:=7 activation=1
//   output %2
//
// A value is given once in full, as type, shape and scale@zero point. Constants stand where they are used; the elements
// of large or float ones are printed as `=*`. `-` is an omitted operand. Options that have their default are left out.
namespace lateen {

std::string printGraph(const Graph& graph);

// Each option of the operator that is not at its default, as " name=value".
std::string printOptions(const Operator& op);

// Whether the operator still has the kind and the options that `source` gives it, as one on the CPU must.
bool hasSourceOptions(const Operator& op, const Graph& source);

// Reads per-tensor quantisation only. Values may have any name after the %, and `=*` gives seeded noise.
Graph parseGraph(std::string_view text, const std::function<OpKind(std::string_view typeName)>& kindOf);

}  // namespace lateen
