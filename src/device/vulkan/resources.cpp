#include "device/vulkan/resources.hpp"

#include <algorithm>

namespace spry::device::vulkan {
namespace {

// Our enumerations are in Vulkan's order.
static_assert(static_cast<int>(Filter::linear) == VK_FILTER_LINEAR);
static_assert(static_cast<int>(AddressMode::mirror_clamp) == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE);
static_assert(static_cast<int>(BorderColor::opaque_white) * 2 + 1 == VK_BORDER_COLOR_INT_OPAQUE_WHITE);
static_assert(static_cast<int>(Compare::always) == VK_COMPARE_OP_ALWAYS);

constexpr VkImageUsageFlags transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkImageUsageFlags attachments =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;

struct UseName {
  VkFlags flags;
  std::string_view name;
};

constexpr UseName buffer_uses[] = {
    {VK_BUFFER_USAGE_TRANSFER_SRC_BIT, "TRANSFER_SRC"},
    {VK_BUFFER_USAGE_TRANSFER_DST_BIT, "TRANSFER_DST"},
    {VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT, "UNIFORM_TEXEL_BUFFER"},
    {VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT, "STORAGE_TEXEL_BUFFER"},
    {VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, "UNIFORM_BUFFER"},
    {VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, "STORAGE_BUFFER"},
    {VK_BUFFER_USAGE_INDEX_BUFFER_BIT, "INDEX_BUFFER"},
    {VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, "VERTEX_BUFFER"},
    {VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, "SHADER_DEVICE_ADDRESS"},
};

constexpr UseName image_uses[] = {
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, "read or copied"},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, "written"},
    {VK_IMAGE_USAGE_SAMPLED_BIT, "sampled"},
    {VK_IMAGE_USAGE_STORAGE_BIT, "a storage image"},
    {attachments, "a render target"},
};

std::string_view name_of(std::span<const UseName> names, VkFlags use) {
  return std::ranges::find_if(names, [&](const UseName& row) { return (row.flags & use) != 0; })->name;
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
      unsupported("on {}, {} cannot be {}", adapter.info.id, what, name_of(image_uses, use.flags));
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

// Vulkan has no empty buffers, and fills whole words.
VulkanBuffer::VulkanBuffer(std::shared_ptr<Context> context, std::uint64_t size)
    : Child(std::move(context)),
      size_(size),
      usage_(~VkBufferUsageFlags{0}),
      buffer_(this->context(), std::max({round_up(size, 4), size, std::uint64_t{4}}), MemoryUse::buffer) {}

VulkanBuffer::VulkanBuffer(std::shared_ptr<Context> context, VkBuffer borrowed, std::uint64_t size,
                           VkBufferUsageFlags usage)
    : Child(std::move(context)), size_(size), usage_(usage), buffer_(borrowed) {}

std::uint64_t VulkanBuffer::address() const {
  context().adapter.require("bufferDeviceAddress", "a buffer reference");
  const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                        .buffer = handle_for(VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)};
  return context().api.GetBufferDeviceAddress(context().device, &query);
}

VkBuffer VulkanBuffer::handle_for(VkBufferUsageFlagBits use) const {
  if ((usage_ & use) == 0) {
    bad_request("this use of an adopted buffer needs VK_BUFFER_USAGE_{}_BIT", name_of(buffer_uses, use));
  }
  return buffer_.handle.get();
}

VkBuffer VulkanBuffer::uniform_texel_alias() const {
  if (uniform_texel_alias_) return uniform_texel_alias_.get();
  Context& owner = context();
  const VkBufferCreateInfo creation{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_, .usage = VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT};
  Owned<VkBuffer> alias = owner.make(owner.api.CreateBuffer, owner.api.DestroyBuffer, creation, "make a buffer");
  check(
      owner.api.BindBufferMemory(owner.device, alias.get(), buffer_.allocation->memory(), buffer_.allocation->offset()),
      "give a buffer its memory");
  uniform_texel_alias_ = std::move(alias);
  return uniform_texel_alias_.get();
}

VkBufferView VulkanBuffer::view(const TexelBuffer& texels, bool storage) const {
  Context& owner = context();
  const format::Format& format = *texels.format;
  const VkFormatFeatureFlags needed =
      storage ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
  const VkFormatFeatureFlags features = owner.adapter.format_properties(to_vulkan(format)).bufferFeatures;
  if ((features & needed) == 0) {
    unsupported("{} has no {} texel buffers of the format {}", owner.id(), storage ? "storage" : "uniform",
                format.name);
  }
  const std::uint64_t count = texels.range.size / format.bytes;
  if (count == 0 || count > owner.limits().maxTexelBufferElements) {
    bad_request("a texel buffer on {} holds from 1 to {} texels, not {}", owner.id(),
                owner.limits().maxTexelBufferElements, count);
  }
  VkBufferViewCreateInfo creation{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                  .buffer = handle_for(storage ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                                                               : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT),
                                  .format = to_vulkan(format),
                                  .offset = texels.range.offset,
                                  .range = count * format.bytes};
  const std::scoped_lock lock(mutex_);
  if (buffer_.allocation && (features & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT) == 0)
    creation.buffer = uniform_texel_alias();
  Owned<VkBufferView>& view = views_[{creation.format, creation.offset, creation.range}];
  if (!view) view = owner.make(owner.api.CreateBufferView, owner.api.DestroyBufferView, creation, "view a buffer");
  return view.get();
}

const format::Format& stored_format(const Adapter& adapter, std::string_view name) {
  const format::Format& format = format::named(name);
  if (!format.depth || format.channels[0].bits != 24) return format;
  const VkFormatFeatureFlags features = adapter.format_properties(to_vulkan(format)).optimalTilingFeatures;
  if ((features & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0) return format;
  return format::named(format.stencil ? "depth32float-stencil8" : "depth32float");
}

VulkanTexture::VulkanTexture(const std::shared_ptr<Context>& context, const TextureOptions& options)
    : Texture(with_real_usage(context->adapter, options)),
      Child(context),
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
      Child(context),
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
              name_of(image_uses, use), context().id());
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

VulkanSampler::VulkanSampler(std::shared_ptr<Context> context, const SamplerOptions& options)
    : Sampler(checked(options)), Child(std::move(context)) {
  Context& owner = this->context();
  const SamplerOptions& state = this->options();
  const auto uses = [&](AddressMode mode) {
    return state.address_u == mode || state.address_v == mode || state.address_w == mode;
  };
  if (uses(AddressMode::mirror_clamp)) {
    owner.adapter.require("VK_KHR_sampler_mirror_clamp_to_edge", "the address mode mirror_clamp");
  }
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
  filters_ = !state.compare && (state.mag_filter == Filter::linear || state.min_filter == Filter::linear ||
                                state.mip_filter == Filter::linear);
}

VulkanSampler::VulkanSampler(std::shared_ptr<Context> context, VkSampler borrowed)
    : Sampler({}), Child(std::move(context)), sampler_(borrowed) {}

VkSampler VulkanSampler::handle(bool integer_texels) const {
  return integer_texels && with_integer_border_ ? with_integer_border_.get() : sampler_.get();
}

}  // namespace spry::device::vulkan
