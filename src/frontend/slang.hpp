#pragma once

#include <cstdint>
#include <string>

#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// Through `slangc` from the path, with names and lines, not optimised.
spirv::Module compile_slang(const std::string& text, const std::string& name, std::uint32_t spirv_version,
                            const LoadOptions& options);

}  // namespace spry::frontend
