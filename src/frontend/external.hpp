// Languages whose compilers are other programs, found on the path.
#pragma once

#include <string>

#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// Through `slangc`.
spirv::Module compile_slang(const std::string& text, const std::string& name, const LoadOptions& options);

/// Through `naga`, else `tint`.
spirv::Module compile_wgsl(const std::string& text, const std::string& name);

}  // namespace spry::frontend
