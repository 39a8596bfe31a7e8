#pragma once

#include <string>

#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// One entry of a valid module as source text, through SPIRV-Cross. `entry` may be empty when there is one.
std::string translate(const spirv::Module& module, Language language, const std::string& entry);

}  // namespace spry::frontend
