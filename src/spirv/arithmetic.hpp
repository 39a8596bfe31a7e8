#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "spirv/constants.hpp"

namespace spry::spirv {

struct Number {
  NumberType type;
  std::uint64_t bits = 0;
};

/// One scalar operation of those that OpSpecConstantOp allows, or nothing for any other. Where the specification
/// leaves the result undefined, as for a division by zero, it is what the CPU device computes.
std::optional<std::uint64_t> evaluate(spv::Op opcode, const NumberType& result, std::span<const Number> operands);

}  // namespace spry::spirv
