#pragma once

#include <optional>

#include "lower/builder.h"
#include "lower/rule.h"

namespace lateen::tosa {

inline constexpr Rule kTableSlopes{"tosa-table-slopes",
                                   "Neighbouring entries of an int16 table differ by less than 32768.",
                                   "Use a smoother table, as TOSA's specification demands."};

// The int16 TABLE, with its seven extra bits.
void lowerTable(Builder& builder, const Operator& op);

// An int16 TABLE whose extra bits the RESCALE rounds away is just what the NPU's own table gives.
bool tryRoundedTable(Builder& builder, const Operator& producer, const Operator& rescale);

// Where several elementwise operators make `op`'s result from one tensor of at most 256 different values, one table
// takes their place. The exponentials of a softmax are such a result.
bool tryChainTable(Builder& builder, const Operator& op);

// A result that depends, element by element, on one int8 tensor alone.
struct ByteFunction {
  TensorId argument;
  Bytes results;  // for each of its values, lowest first
};
std::optional<ByteFunction> byteFunctionOf(const Builder& builder, const Operator& op);

}  // namespace lateen::tosa
