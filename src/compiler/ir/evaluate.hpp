// What the pure operations give for known operands.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/op.hpp"

namespace spry::ir {

/// The bits of a pure operation's result. `operand_type` is the first operand's.
std::uint64_t evaluate(Op op, Type type, Type operand_type, std::span<const std::uint64_t> operands);

std::uint64_t float_bits(Type type, double value);
double float_value(Type type, std::uint64_t bits);

/// The value that a combining operation leaves others unchanged with.
std::uint64_t identity_of(Op op, Type type);

}  // namespace spry::ir
