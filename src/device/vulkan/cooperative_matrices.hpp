// A driver takes only the shapes and types of cooperative matrices that it lists.
#pragma once

#include "device/vulkan/adapter.hpp"

namespace spry::device::vulkan {

bool has_cooperative_matrices(const spirv::Module& module);

/// Refuses a matrix, a product or a stage that the driver does not list. The module's constants are frozen.
void require_listed_matrices(const spirv::Module& module, VkShaderStageFlagBits stage, const Adapter& adapter);

}  // namespace spry::device::vulkan
