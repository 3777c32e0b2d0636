#pragma once

#include "graph/graph.h"

namespace lateen {
namespace tflite {
struct Operator;
}

// Fills the activation and the attributes of a builtin operator whose kind is set.
void readBuiltinOptions(const tflite::Operator& stored, Operator& op);

}  // namespace lateen
