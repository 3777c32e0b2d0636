#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "simulate/machine/memories.h"
#include "simulate/u85/step.h"

// What each operation computes, up to the output stage.
namespace lateen::u85::sim {

using machine::Plane;

// What a result depended on that no source confirms; empty if nothing.
using Doubt = std::string_view;

// Each adds to one row of accumulators, or takes the greater or the lesser.
void poolRow(const Operation& operation, const Plane& input, int32_t y, std::span<int64_t> row);
void matMulRow(const Plane& input, const Plane& weights, int32_t y, std::span<int64_t> row);
// What an accumulator holds before its first value.
int64_t emptyAccumulator(const Operation& operation);

// Each fills one row.
void resizeRow(const Operation& operation, const Plane& input, int32_t y, std::span<int64_t> row);
// The operands are scaled in place.
void elementwiseRow(const Operation& operation, std::span<int64_t> row, std::span<int64_t> second, Doubt& doubt);

}  // namespace lateen::u85::sim
