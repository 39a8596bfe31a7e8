#pragma once

#include <string>

#include "spirv/environment.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// GLSL to a module with names and lines, not optimised. Results are kept in the disk cache, because glslang
/// takes longer to start than most shaders take to run.
spirv::Module compile_with_glslang(const std::string& text, const std::string& name, const spirv::Environment& target,
                                   const LoadOptions& options);

}  // namespace spry::frontend
