// Samplers on a Vulkan device, whether ours or the host's.
#pragma once

#include <memory>

#include "device/vulkan/on_device.hpp"

namespace spry::device::vulkan {

class VulkanSampler final : public Sampler, public OnDevice {
 public:
  VulkanSampler(std::shared_ptr<Context> context, const SamplerOptions& options);
  VulkanSampler(std::shared_ptr<Context> context, VkSampler borrowed);

  /// Vulkan wants to be told whether the border holds integers.
  [[nodiscard]] VkSampler handle(bool integer_texels) const;
  /// Whether it is known to blend texels.
  [[nodiscard]] bool filters() const { return filters_; }
  [[nodiscard]] bool has_opaque_border() const { return has_opaque_border_; }

 private:
  Owned<VkSampler> sampler_;
  Owned<VkSampler> with_integer_border_;  // Null where the border is never read.
  bool has_opaque_border_ = false;
  bool filters_ = false;
};

}  // namespace spry::device::vulkan
