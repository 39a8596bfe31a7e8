#pragma once

#include <string>

#include "spirv/environment.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// GLSL or HLSL to a module with names and lines, not optimised. Results are kept in the disk cache, because glslang
/// takes longer to start than most shaders take to run.
spirv::Module compile_with_glslang(const std::string& text, const std::string& name, bool is_hlsl,
                                   const spirv::Environment& target, const LoadOptions& options);

}  // namespace spry::frontend
