// HLSL to SPIR-V, with the meaning that Direct3D gives it.
//
// The text goes through preprocessor, parser and then one pass that checks types and emits code (unit.hpp). Under that
// pass lie, each on the next: intrinsics and methods (call.hpp), places (operands.hpp), operators, values and their
// conversions, memory layouts, constant folding, and the builder of the module.
#pragma once

#include <string>

#include "spirv/environment.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend::hlsl {

/// One entry, with names and lines. It is compiled by `dxc` if that is on the path. Nothing is cached.
spirv::Module compile(const std::string& text, const std::string& name, const spirv::Environment& target,
                      const LoadOptions& options);

}  // namespace spry::frontend::hlsl
