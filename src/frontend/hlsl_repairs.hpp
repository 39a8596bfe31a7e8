#pragma once

#include "spirv/module.hpp"

namespace spry::frontend {

/// Makes valid SPIR-V of what glslang emits for HLSL: legalises it, and mends two faults that this leaves.
spirv::Module repair_hlsl(const spirv::Module& module);

}  // namespace spry::frontend
