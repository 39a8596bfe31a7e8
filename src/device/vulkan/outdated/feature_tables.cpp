#include "device/vulkan/feature_tables.hpp"

#include "device/vulkan/api.hpp"

namespace spry::device::vulkan {

NewerTables newer_tables() { return {.version = VK_API_VERSION_1_3}; }

}  // namespace spry::device::vulkan
