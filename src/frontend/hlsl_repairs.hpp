#pragma once

#include "spirv/module.hpp"

namespace spry::frontend {

/// Makes valid SPIR-V of what glslang emits for HLSL: legalises it, and mends two faults that this leaves.
/// Legalising removes variables, so `keeps_variables` leaves it out where the module is valid without it.
spirv::Module repair_hlsl(const spirv::Module& module, bool keeps_variables);

}  // namespace spry::frontend
