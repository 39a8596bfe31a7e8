#pragma once

#include <unordered_set>

#include "spirv/module.hpp"

namespace spry::frontend {

/// Among other ids, those of the variables that the code of a shader uses.
std::unordered_set<spirv::Id> used_variables(const spirv::Module& module);

/// Moves resources off a binding that another has, to the lowest free number of their set. glslang leaves every unused
/// resource that had no number at zero, and dxc gives HLSL's `b0`, `t0` and `u0` one binding. Resources that the code
/// uses move only with `also_used`.
spirv::Module separate_bindings(const spirv::Module& module, bool also_used);

}  // namespace spry::frontend
