// Follows the built-in ids through copies, conversions, arithmetic and calls, to where a component is taken from one.
#pragma once

#include <string_view>

#include "spirv/module.hpp"
#include "spry/grid_axes.hpp"

namespace spry::spirv {

/// The module is valid.
GridAxes grid_axes(const Module& module, std::string_view entry);

}  // namespace spry::spirv
