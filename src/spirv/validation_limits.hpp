#pragma once

#include "spirv/module.hpp"

namespace spry::spirv {

/// Refuses, in linear time, a module on which SPIRV-Tools' validator would take quadratic time for more than seconds.
void require_quick_to_validate(const Module& module);

}  // namespace spry::spirv
