// Which of a device's features and extensions are turned on, and which SPIR-V they allow.
#pragma once

#include <array>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "device/vulkan/api.hpp"
#include "spirv/module.hpp"

namespace spry::device::vulkan {

class Instance;

/// Features, extensions, true properties and subgroup operations, by Vulkan's names. An extension that is part of the
/// device's version is included.
using FeatureSet = std::set<std::string, std::less<>>;

/// The extension of a driver that lacks parts of Vulkan, such as one that runs over Metal.
constexpr std::string_view portability_subset = "VK_KHR_portability_subset";

/// Everything that a device has and that a shader or a pipeline of ours can need, ready for `vkCreateDevice`.
class FeatureRequest {
 public:
  FeatureRequest(const Instance& instance, VkPhysicalDevice device, std::uint32_t version);
  FeatureRequest(const FeatureRequest&) = delete;
  FeatureRequest& operator=(const FeatureRequest&) = delete;

  /// Without queues. It points into this object.
  [[nodiscard]] VkDeviceCreateInfo create_info() const;

 private:
  /// Stands for any structure of features, since each is a header and then booleans.
  struct Block {
    VkBaseOutStructure header;
    std::array<VkBool32, 64> flags;
  };

  std::list<Block> blocks_;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;  // Into `offered_`.
};

/// What is on in a device of this version that was made with `creation`, which may be null.
FeatureSet enabled_features(const VkDeviceCreateInfo* creation, std::uint32_t version);

/// Adds the properties that SPIR-V capabilities depend on.
void add_properties(FeatureSet& features, const VkPhysicalDeviceVulkan11Properties& subgroups,
                    const VkPhysicalDeviceVulkan12Properties& floats);

/// The capabilities, extensions and version of a valid module that these features do not allow. If they allow all, the
/// other features that its instructions need.
std::vector<std::string> missing_for(const spirv::Module& module, const FeatureSet& features);

}  // namespace spry::device::vulkan
