// Outdated tools refuse a module with cooperative matrices as it is loaded.
#include "device/vulkan/cooperative_matrices.hpp"

namespace spry::device::vulkan {

bool has_cooperative_matrices(const spirv::Module& /*module*/) { return false; }

void require_listed_matrices(const spirv::Module& /*module*/, VkShaderStageFlagBits /*stage*/,
                             const Adapter& /*adapter*/) {}

}  // namespace spry::device::vulkan
