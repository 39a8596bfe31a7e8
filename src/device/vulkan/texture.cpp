#include "device/vulkan/texture.hpp"

#include <algorithm>

namespace spry::device::vulkan {
namespace {

constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkImageUsageFlags attachments =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;

constexpr std::pair<VkImageUsageFlags, std::string_view> image_uses[] = {
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, "read or copied"},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, "written"},
    {VK_IMAGE_USAGE_SAMPLED_BIT, "sampled"},
    {VK_IMAGE_USAGE_STORAGE_BIT, "a storage image"},
    {attachments, "a render target"},
};

std::string_view image_use_name(VkImageUsageFlags use) {
  return std::ranges::find_if(image_uses, [&](const auto& row) { return (row.first & use) != 0; })->second;
}

struct TextureUse {
  TextureUsage usage;
  VkImageUsageFlags flags;
  VkFormatFeatureFlags features;
};

constexpr TextureUse texture_uses[] = {
    {TextureUsage::sampled, VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
    {TextureUsage::storage, VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {TextureUsage::target, attachments,
     VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
};

VkImageCreateInfo image_description(const TextureOptions& options, const format::Format& stored) {
  VkImageCreateInfo image{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                          .imageType = VK_IMAGE_TYPE_2D,
                          .format = to_vulkan(stored),
                          .extent = {options.width, options.height, options.depth},
                          .mipLevels = options.levels,
                          .arrayLayers = options.layers,
                          .samples = static_cast<VkSampleCountFlagBits>(options.samples),
                          .usage = transfers};
  for (const TextureUse& use : texture_uses) {
    if (includes(options.usage, use.usage)) image.usage |= use.flags;
  }
  image.usage &=
      ~(stored.is_color() ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  if (options.dimension == ImageDimension::one) {
    image.imageType = VK_IMAGE_TYPE_1D;
  } else if (options.dimension == ImageDimension::three) {
    image.imageType = VK_IMAGE_TYPE_3D;
    if (includes(options.usage, TextureUsage::target)) image.flags = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
  } else if (options.width == options.height && options.layers >= 6 && options.samples == 1) {
    image.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
  }
  return image;
}

bool can_make(const Adapter& adapter, const VkImageCreateInfo& image) {
  if (image.samples != 1 && (image.usage & VK_IMAGE_USAGE_STORAGE_BIT) != 0 &&
      !adapter.has("shaderStorageImageMultisample")) {
    return false;
  }
  if (adapter.has(portability_subset)) {
    if (image.samples != 1 && image.arrayLayers != 1 && !adapter.has("multisampleArrayImage")) return false;
    if ((image.flags & VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT) != 0 && !adapter.has("imageView2DOn3DImage"))
      return false;
  }
  VkImageFormatProperties most{};
  return adapter.instance->api.GetPhysicalDeviceImageFormatProperties(adapter.handle, image.format, image.imageType,
                                                                      image.tiling, image.usage, image.flags,
                                                                      &most) == VK_SUCCESS &&
         image.extent.width <= most.maxExtent.width && image.extent.height <= most.maxExtent.height &&
         image.extent.depth <= most.maxExtent.depth && image.mipLevels <= most.maxMipLevels &&
         image.arrayLayers <= most.maxArrayLayers && (image.samples & most.sampleCounts) != 0;
}

/// The options with the usage that the device allows for them.
TextureOptions with_real_usage(const Adapter& adapter, const TextureOptions& wanted) {
  TextureOptions options = checked(wanted, adapter.info);
  const format::Format& stored = stored_format(adapter, options.format);
  const VkFormatFeatureFlags features = adapter.format_properties(to_vulkan(stored)).optimalTilingFeatures;
  constexpr VkFormatFeatureFlags copies = VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
  // Vulkan clears no texel wider than 16 bytes, and depth only on a queue that draws.
  const bool can_clear = stored.is_color() ? stored.bytes <= 16 : adapter.draws;
  if ((features & copies) != copies || !can_clear) {
    unsupported("{} has no textures of the format {}", adapter.info.id, options.format);
  }
  const std::string what = fmt::format("a {} texture of {}x{}x{} with {} layers and {} samples", options.format,
                                       options.width, options.height, options.depth, options.layers, options.samples);
  options.usage = TextureUsage::automatic;
  for (const TextureUse& use : texture_uses) {
    const bool demanded = includes(wanted.usage, use.usage);
    if (!demanded && wanted.usage != TextureUsage::automatic) continue;
    TextureOptions tried = options;
    tried.usage = options.usage | use.usage;
    if ((features & use.features) != 0 && can_make(adapter, image_description(tried, stored))) {
      options = tried;
    } else if (demanded) {
      unsupported("on {}, {} cannot be {}", adapter.info.id, what, image_use_name(use.flags));
    }
  }
  if (options.usage == TextureUsage::automatic) unsupported("{} cannot make {}", adapter.info.id, what);
  return options;
}

TextureOptions with_usage(TextureOptions options, VkImageUsageFlags flags) {
  options.usage = TextureUsage::automatic;
  for (const TextureUse& use : texture_uses) {
    if ((flags & use.flags) != 0) options.usage = options.usage | use.usage;
  }
  return options;
}

}  // namespace

const format::Format& stored_format(const Adapter& adapter, std::string_view name) {
  const format::Format& format = format::named(name);
  if (!format.depth || format.channels[0].bits != 24) return format;
  const VkFormatFeatureFlags features = adapter.format_properties(to_vulkan(format)).optimalTilingFeatures;
  if ((features & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0) return format;
  return format::named(format.stencil ? "depth32float-stencil8" : "depth32float");
}

VulkanTexture::VulkanTexture(const std::shared_ptr<Context>& context, const TextureOptions& options)
    : Texture(with_real_usage(context->adapter, options)),
      OnDevice(context),
      stored_(stored_format(context->adapter, options.format)),
      features_(context->adapter.format_properties(to_vulkan(stored_)).optimalTilingFeatures) {
  const VkImageCreateInfo creation = image_description(this->options(), stored_);
  // Some drivers' sums overflow long before they report a lack of memory.
  const std::uint64_t bytes =
      std::uint64_t{options.width} * options.height * options.depth * options.layers * options.samples * stored_.bytes;
  if (bytes > context->adapter.largest_allocation) {
    bad_request("a texture of {} bytes is too large: {} takes at most {}", bytes, context->id(),
                context->adapter.largest_allocation);
  }
  usage_ = creation.usage;
  flags_ = creation.flags;
  const DeviceFunctions& api = context->api;
  image_ = context->make(api.CreateImage, api.DestroyImage, creation, "make a texture");
  VkMemoryRequirements needs{};
  api.GetImageMemoryRequirements(context->device, handle(), &needs);
  allocation_ = context->allocator.allocate(needs, MemoryUse::image);
  check(api.BindImageMemory(context->device, handle(), allocation_->memory(), allocation_->offset()),
        "give a texture its memory");
}

VulkanTexture::VulkanTexture(const std::shared_ptr<Context>& context, const TextureOptions& options, VkImage borrowed,
                             VkImageUsageFlags usage, VkImageCreateFlags flags, HostLayouts layouts)
    : Texture(with_usage(checked(options, context->adapter.info), usage)),
      OnDevice(context),
      stored_(format()),
      features_(context->adapter.format_properties(to_vulkan(stored_)).optimalTilingFeatures),
      usage_(usage),
      flags_(flags),
      host_layouts_(std::make_unique<HostLayouts>(layouts)),
      image_(borrowed) {}

VkImageAspectFlags VulkanTexture::aspects() const {
  if (stored_.is_color()) return VK_IMAGE_ASPECT_COLOR_BIT;
  return (stored_.depth ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) | (stored_.stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

VkImageSubresourceRange VulkanTexture::whole() const { return {aspects(), 0, options().levels, 0, options().layers}; }

void VulkanTexture::require(VkImageUsageFlags use) const {
  if ((usage_ & use) != 0) return;
  unsupported("this {} texture cannot be {} on {}: its format or usage does not allow it", format().name,
              image_use_name(use), context().id());
}

VkImageView VulkanTexture::view(VkImageViewType type, const VkImageSubresourceRange& range) const {
  const bool cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  if (cube && ((flags_ & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) == 0 || range.layerCount % 6 != 0)) {
    bad_request("a cube needs a square texture, made to be one, and a multiple of 6 layers");
  }
  Context& owner = context();
  const VkImageViewCreateInfo creation{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                       .image = handle(),
                                       .viewType = type,
                                       .format = to_vulkan(stored_),
                                       .subresourceRange = range};
  const std::scoped_lock lock(mutex_);
  Owned<VkImageView>& view = views_[{static_cast<std::uint32_t>(type), range.aspectMask, range.baseMipLevel,
                                     range.levelCount, range.baseArrayLayer, range.layerCount}];
  if (!view) view = owner.make(owner.api.CreateImageView, owner.api.DestroyImageView, creation, "view a texture");
  return view.get();
}

}  // namespace spry::device::vulkan
