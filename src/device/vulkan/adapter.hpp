// An instance, and what is known of each of its physical devices before one is opened.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/vulkan/api.hpp"
#include "device/vulkan/features.hpp"
#include "spry/device_info.hpp"

namespace spry::device::vulkan {

class Instance {
 public:
  /// Our own. With `SPRY_VULKAN_VALIDATE=1` it has the Khronos validation layer, synchronisation checks included.
  Instance();
  /// The host's, which is never destroyed.
  Instance(PFN_vkGetInstanceProcAddr find, VkInstance borrowed) : api(find, borrowed), handle_(borrowed) {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  [[nodiscard]] VkInstance handle() const { return handle_; }
  /// False where the validation layer is on, and too old to know what came with this revision of Vulkan.
  [[nodiscard]] bool knows_revision(std::uint32_t revision) const { return revision <= layer_revision_; }
  /// Of Vulkan, as far as this build and the validation layer know it.
  [[nodiscard]] std::uint32_t newest_version() const;
  /// Throws the validation layer's first complaint since the last call, as a bug of ours.
  void throw_complaint();

  InstanceFunctions api;

 private:
  static VKAPI_ATTR VkBool32 VKAPI_CALL complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                                 const VkDebugUtilsMessengerCallbackDataEXT* data, void* instance);

  VkInstance handle_ = VK_NULL_HANDLE;
  bool owned_ = false;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  std::uint32_t layer_revision_ = UINT32_MAX;
  std::mutex mutex_;
  std::string complaint_;
};

struct Adapter {
  std::shared_ptr<Instance> instance;
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  std::uint32_t version = 0;  // Of Vulkan, as far as we may use it.
  std::uint32_t queue_family = 0;
  bool draws = false;  // Whether that family takes graphics commands.
  FeatureSet features;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_control{};
  VkShaderStageFlags subgroup_stages = 0;
  VkShaderFloatControlsIndependence denormal_independence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  VkShaderFloatControlsIndependence rounding_independence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  std::uint32_t vertex_stride_alignment = 1;
  std::uint64_t largest_allocation = 0;
  DeviceInfo info;

  [[nodiscard]] bool has(std::string_view feature) const { return features.contains(feature); }
  /// Refuses `what` unless the feature is on.
  void require(std::string_view feature, std::string_view what) const;
  /// Likewise for a feature that only a portability driver may lack.
  void require_in_subset(std::string_view feature, std::string_view what) const;
  [[nodiscard]] VkFormatProperties format_properties(VkFormat format) const;
  /// Empty before Vulkan 1.3.
  [[nodiscard]] VkFormatProperties3 extended_format_properties(VkFormat format) const;
};

/// A device as it is when made with `creation`. One older than Vulkan 1.2 is refused.
Adapter describe(std::shared_ptr<Instance> instance, VkPhysicalDevice device, std::uint32_t version,
                 std::uint32_t queue_family, const VkDeviceCreateInfo* creation);

/// The devices that we can use, best first, each with all that we would turn on. Finding none is an error.
std::vector<Adapter> find_adapters();

}  // namespace spry::device::vulkan
