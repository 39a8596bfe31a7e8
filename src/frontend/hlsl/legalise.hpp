// Passes over a finished module.
#pragma once

#include "spirv/module.hpp"

namespace spry::frontend::hlsl {

/// Inlines, and follows every copy of a resource back to its variable, as DXC does. Inputs and resources that only dead
/// code reads are no longer used afterwards.
spirv::Module legalise(const spirv::Module& module);

/// Without any `NoContraction`.
spirv::Module with_contraction_allowed(const spirv::Module& module);

/// Whether a variable, a phi or a choice still holds a resource, which no device takes.
bool chooses_resources(const spirv::Module& module);

/// HLSL has no type for a depth texture, so those that are sampled with a comparison become one.
spirv::Module with_depth_textures(const spirv::Module& module);

}  // namespace spry::frontend::hlsl
