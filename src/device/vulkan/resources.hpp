// Buffers, textures and samplers on a Vulkan device, whether ours or the host's.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "device/device.hpp"
#include "device/vulkan/context.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {

/// Something that belongs to one device, and keeps it open.
class Child {
 public:
  explicit Child(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  [[nodiscard]] Context& context() const { return *context_; }

 private:
  std::shared_ptr<Context> context_;
};

/// The Vulkan side of something that a command names. One from another device is refused.
template <class Ours, class Base>
const Ours& own(const Context& context, const Base& object) {
  const auto* ours = dynamic_cast<const Ours*>(&object);
  if (ours == nullptr || &ours->context() != &context) {
    bad_request("a buffer, texture, sampler or pipeline of another runtime was used on {}", context.id());
  }
  return *ours;
}

class VulkanBuffer final : public Buffer, public Child {
 public:
  /// Its contents are undefined until the queue has cleared it.
  VulkanBuffer(std::shared_ptr<Context> context, std::uint64_t size);
  VulkanBuffer(std::shared_ptr<Context> context, VkBuffer borrowed, std::uint64_t size, VkBufferUsageFlags usage);

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  [[nodiscard]] std::uint64_t address() const override;

  /// The handle, once it is known to allow this use.
  [[nodiscard]] VkBuffer handle_for(VkBufferUsageFlagBits use) const;
  /// Null where transfers are staged.
  [[nodiscard]] std::byte* mapped() const { return buffer_.allocation ? buffer_.allocation->mapped() : nullptr; }
  [[nodiscard]] VkBufferView view(const TexelBuffer& texels, bool storage) const;

 private:
  /// A view's format must suit every texel use of its buffer, so one that cannot be stored to needs another buffer
  /// over the same memory. Called with the mutex held.
  [[nodiscard]] VkBuffer uniform_texel_alias() const;

  std::uint64_t size_;
  VkBufferUsageFlags usage_;
  BoundBuffer buffer_;
  mutable std::mutex mutex_;
  mutable Owned<VkBuffer> uniform_texel_alias_;
  mutable std::map<std::tuple<VkFormat, std::uint64_t, std::uint64_t>, Owned<VkBufferView>> views_;
};

/// The format that stands for a named one on a device: itself, or 32-bit depth where there is no 24-bit depth.
const format::Format& stored_format(const Adapter& adapter, std::string_view name);

inline VkFormat to_vulkan(const format::Format& format) { return static_cast<VkFormat>(format.vulkan); }

/// The layouts of one of the host's images: the one that it has now, and the one that we must leave it in.
struct HostLayouts {
  VkImageLayout current = VK_IMAGE_LAYOUT_UNDEFINED;
  VkImageLayout after = VK_IMAGE_LAYOUT_GENERAL;
};

/// While our commands run, every image is in the general layout. Ours never leave it.
class VulkanTexture final : public Texture, public Child {
 public:
  /// Its layout and contents are undefined until the queue has cleared it.
  VulkanTexture(const std::shared_ptr<Context>& context, const TextureOptions& options);
  VulkanTexture(const std::shared_ptr<Context>& context, const TextureOptions& options, VkImage borrowed,
                VkImageUsageFlags usage, VkImageCreateFlags flags, HostLayouts layouts);

  [[nodiscard]] VkImage handle() const { return image_.get(); }
  [[nodiscard]] const format::Format& stored() const { return stored_; }
  [[nodiscard]] VkImageAspectFlags aspects() const;
  [[nodiscard]] VkImageSubresourceRange whole() const;
  [[nodiscard]] bool can_filter() const { return (features_ & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) != 0; }

  void require(VkImageUsageFlags use) const;
  [[nodiscard]] VkImageView view(VkImageViewType type, const VkImageSubresourceRange& range) const;

  /// Null for our own images. Guarded by the queue.
  [[nodiscard]] HostLayouts* host_layouts() const { return host_layouts_.get(); }

 private:
  const format::Format& stored_;
  VkFormatFeatureFlags features_;
  VkImageUsageFlags usage_ = 0;
  VkImageCreateFlags flags_ = 0;
  std::unique_ptr<HostLayouts> host_layouts_;
  std::unique_ptr<Allocation> allocation_;
  Owned<VkImage> image_;
  mutable std::mutex mutex_;
  mutable std::map<std::array<std::uint32_t, 6>, Owned<VkImageView>> views_;
};

class VulkanSampler final : public Sampler, public Child {
 public:
  VulkanSampler(std::shared_ptr<Context> context, const SamplerOptions& options);
  VulkanSampler(std::shared_ptr<Context> context, VkSampler borrowed);

  /// Vulkan wants to be told whether the border holds integers.
  [[nodiscard]] VkSampler handle(bool integer_texels) const;
  /// Whether it is known to blend texels.
  [[nodiscard]] bool filters() const { return filters_; }

 private:
  Owned<VkSampler> sampler_;
  Owned<VkSampler> with_integer_border_;  // Null where the border is never read.
  bool filters_ = false;
};

}  // namespace spry::device::vulkan
