#pragma once

#include "device/vulkan/features.hpp"

namespace spry::device::vulkan {

/// The features that a module needs for what its instructions do. Its capabilities do not tell: one stands for float
/// atomics in any storage class, whereas a device may have them in shared memory alone.
FeatureSet features_used(const spirv::Module& module);

bool is_subgroup_operation(spv::Op opcode);

}  // namespace spry::device::vulkan
