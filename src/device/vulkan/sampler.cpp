#include "device/vulkan/sampler.hpp"

#include <algorithm>

namespace spry::device::vulkan {

// Our enumerations are in Vulkan's order.
static_assert(static_cast<int>(Filter::linear) == VK_FILTER_LINEAR);
static_assert(static_cast<int>(AddressMode::mirror_clamp) == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE);
static_assert(static_cast<int>(BorderColor::opaque_white) * 2 + 1 == VK_BORDER_COLOR_INT_OPAQUE_WHITE);
static_assert(static_cast<int>(Compare::always) == VK_COMPARE_OP_ALWAYS);

VulkanSampler::VulkanSampler(std::shared_ptr<Context> context, const SamplerOptions& options)
    : Sampler(checked(options)), OnDevice(std::move(context)) {
  Context& owner = this->context();
  const SamplerOptions& state = this->options();
  const auto uses = [&](AddressMode mode) {
    return state.address_u == mode || state.address_v == mode || state.address_w == mode;
  };
  if (uses(AddressMode::mirror_clamp)) {
    owner.adapter.require("VK_KHR_sampler_mirror_clamp_to_edge", "the address mode mirror_clamp");
  }
  if (state.compare) owner.adapter.require_in_subset("mutableComparisonSamplers", "a sampler that compares");
  if (state.level_bias != 0) owner.adapter.require_in_subset("samplerMipLodBias", "a sampler's level bias");
  const float most_bias = owner.limits().maxSamplerLodBias;
  VkSamplerCreateInfo creation{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                               .magFilter = static_cast<VkFilter>(state.mag_filter),
                               .minFilter = static_cast<VkFilter>(state.min_filter),
                               .mipmapMode = static_cast<VkSamplerMipmapMode>(state.mip_filter),
                               .addressModeU = static_cast<VkSamplerAddressMode>(state.address_u),
                               .addressModeV = static_cast<VkSamplerAddressMode>(state.address_v),
                               .addressModeW = static_cast<VkSamplerAddressMode>(state.address_w),
                               .mipLodBias = std::clamp(state.level_bias, -most_bias, most_bias),
                               .compareEnable = state.compare.has_value(),
                               .compareOp = static_cast<VkCompareOp>(state.compare.value_or(Compare::never)),
                               .minLod = state.min_level,
                               .maxLod = state.max_level,
                               .borderColor = static_cast<VkBorderColor>(static_cast<int>(state.border) * 2),
                               .unnormalizedCoordinates = !state.normalized_coordinates};
  const auto make = [&] {
    return owner.make(owner.api.CreateSampler, owner.api.DestroySampler, creation, "make a sampler");
  };
  sampler_ = make();
  creation.borderColor = static_cast<VkBorderColor>(creation.borderColor + 1);
  if (uses(AddressMode::border)) with_integer_border_ = make();
  has_opaque_border_ = uses(AddressMode::border) && state.border != BorderColor::transparent_black;
  filters_ = !state.compare && (state.mag_filter == Filter::linear || state.min_filter == Filter::linear ||
                                state.mip_filter == Filter::linear);
}

VulkanSampler::VulkanSampler(std::shared_ptr<Context> context, VkSampler borrowed)
    : Sampler({}), OnDevice(std::move(context)), sampler_(borrowed) {}

VkSampler VulkanSampler::handle(bool integer_texels) const {
  return integer_texels && with_integer_border_ ? with_integer_border_.get() : sampler_.get();
}

}  // namespace spry::device::vulkan
