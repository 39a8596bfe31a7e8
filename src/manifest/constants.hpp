// Specialisation constants as users see them.
#pragma once

#include <span>
#include <vector>

#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::manifest {

/// One for each id, in their order.
std::vector<Constant> constants_of(const spirv::Module& module);

/// The module with these values as its defaults. An unknown name, or a value that does not fit, is a `request` error.
spirv::Module with_constants(const spirv::Module& module, std::span<const ConstantValue> values);

/// With the fewest digits that give the same value of that type.
std::string to_text(const Scalar& value, const ScalarType& type);

}  // namespace spry::manifest
