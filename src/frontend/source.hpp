// Text of any language to a module.
#pragma once

#include <string>
#include <string_view>

#include "spirv/assembly.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// What a file holds, binary or text, as a module. `name` is its path.
spirv::Assembled read_module(std::string_view bytes, const std::string& name, const LoadOptions& options);

}  // namespace spry::frontend
