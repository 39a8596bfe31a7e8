// glslang gives `layout(constant_id = 1) const int COLUMNS = ROWS;` the very instruction of the constant ROWS, so that
// setting either sets both. The cure is to compile again, with each such default written as a number.
#pragma once

#include <map>
#include <string>

#include "spirv/module.hpp"

namespace spry::frontend {

/// Literals of GLSL, by the names of constants.
using ConstantDefaults = std::map<std::string, std::string, std::less<>>;

/// Those of the specialisation constants that have no instruction of their own.
ConstantDefaults borrowed_defaults(const spirv::Module& module);

/// The text with these as the initialisers of `constant_id` declarations. Lines keep their numbers.
std::string with_literal_defaults(std::string_view text, const ConstantDefaults& defaults);

}  // namespace spry::frontend
