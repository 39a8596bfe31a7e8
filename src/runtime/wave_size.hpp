#pragma once

#include "spirv/module.hpp"
#include "spry/device_info.hpp"

namespace spry {

/// The subgroup size to require of a device: `asked`, or one that an HLSL entry's `[WaveSize]` allows. Zero for any.
std::uint32_t required_subgroup_size(const spirv::Module& module, std::string_view entry, std::uint32_t asked,
                                     const DeviceLimits& limits);

}  // namespace spry
