#pragma once

#include "graph/graph.h"

namespace lateen {

// Reads the main block of a TOSA 1.0 or 1.1 file. Throws InputError if the file is damaged, is of another version, or
// has shapes that are not fixed. An operator that is outside the integer profile, or breaks its rules, is read as
// OpKind::TosaUnsupported, so that one message can list all that stand in the way.
Model readTosa(const SharedBytes& file);

}  // namespace lateen
