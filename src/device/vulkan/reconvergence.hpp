#pragma once

#include "spirv/module.hpp"

namespace spry::device::vulkan {

/// The module asking for maximal reconvergence in place of subgroup-uniform control flow, which that implies. Some
/// drivers offer only the former. It also limits how blocks may join, and a module that breaks its rules is refused.
spirv::Module with_maximal_reconvergence(spirv::Module module);

}  // namespace spry::device::vulkan
