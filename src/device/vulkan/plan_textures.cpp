// Texels on their way to, from and between textures.

#include <cstring>
#include <numeric>

#include "device/vulkan/plan.hpp"
#include "format/texel.hpp"

namespace spry::device::vulkan {
namespace {

/// Vulkan copies depth and stencil apart, each in a layout of its own.
struct Plane {
  VkImageAspectFlags aspect;
  const format::Format* layout;
  format::Format on_host;  // With this plane's channels alone.
  Slice slice;
};

std::vector<Plane> planes_of(const VulkanTexture& texture, const TextureRegion& region, Arena& arena) {
  const format::Format& format = texture.format();
  std::vector<Plane> planes;
  if (format.is_color()) planes.push_back({VK_IMAGE_ASPECT_COLOR_BIT, &format, format});
  if (format.depth) {
    const std::uint32_t bits = texture.stored().channels[0].bits;
    const char* layout = bits == 16 ? "depth16unorm" : bits == 24 ? "depth24plus" : "depth32float";
    planes.push_back({VK_IMAGE_ASPECT_DEPTH_BIT, &format::named(layout), format::one_aspect(format, false)});
  }
  if (format.stencil) {
    planes.push_back({VK_IMAGE_ASPECT_STENCIL_BIT, &format::named("stencil8"), format::one_aspect(format, true)});
  }
  for (Plane& plane : planes) {
    plane.slice = arena.take(region.texel_count() * plane.layout->bytes, std::lcm(plane.layout->bytes, 16U));
  }
  return planes;
}

/// Copies a plane's texels, leaving the target's other channels as they are.
void convert(const format::Format& from, const std::byte* source, const format::Format& to, std::byte* target,
             std::uint64_t count) {
  if (from.is_color()) {
    std::memcpy(target, source, count * from.bytes);
    return;
  }
  for (std::uint64_t i = 0; i < count; ++i, source += from.bytes, target += to.bytes) {
    std::array<std::byte, 8> converted{};
    format::encode(to, format::decode(from, source), converted.data());
    format::store_bits(to.channels[0], format::load_bits(to.channels[0], converted.data()), target);
  }
}

VkImageSubresourceLayers layers_of(const TextureRegion& region, VkImageAspectFlags aspects) {
  return {aspects, region.level, region.first_layer, region.layers};
}

VkOffset3D offset_of(const TextureRegion& region) {
  const auto [x, y, z] = region.offset;
  return {static_cast<std::int32_t>(x), static_cast<std::int32_t>(y), static_cast<std::int32_t>(z)};
}

VkExtent3D extent_of(const TextureRegion& region) { return {region.size[0], region.size[1], region.size[2]}; }

VkBufferImageCopy copy_of(const TextureRegion& region, const Plane& plane) {
  if (region.texture->options().samples != 1) {
    bad_request("a texture with several samples cannot be read or written; draw to it and resolve it");
  }
  return {plane.slice.offset, 0, 0, layers_of(region, plane.aspect), offset_of(region), extent_of(region)};
}

}  // namespace

void Plan::add(const WriteTexture& write) {
  const TextureRegion& region = write.region;
  if (write.bytes.size() != region.byte_count()) internal_error("a texture was given the wrong number of bytes");
  Uses uses;
  const VulkanTexture& texture = use(*region.texture, region.level, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT, true, uses);
  for (const Plane& plane : planes_of(texture, region, batch_.upload)) {
    convert(plane.on_host, write.bytes.data(), *plane.layout, plane.slice.mapped, region.texel_count());
    steps_.push_back(
        {uses, [this, &texture, buffer = plane.slice.buffer, copy = copy_of(region, plane)](auto commands) {
           context_.api.CmdCopyBufferToImage(commands, buffer, texture.handle(), VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
         }});
  }
  ++counted_.uploads;
}

void Plan::add(const CopyTexture& copy) {
  Step step;
  const VulkanTexture& from =
      use(*copy.from.texture, copy.from.level, 1, VK_IMAGE_USAGE_TRANSFER_SRC_BIT, false, step.uses);
  const VulkanTexture& to = use(*copy.to.texture, copy.to.level, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT, true, step.uses);
  const VkImageCopy region{layers_of(copy.from, from.aspects()), offset_of(copy.from), layers_of(copy.to, to.aspects()),
                           offset_of(copy.to), extent_of(copy.from)};
  step.record = [this, &from, &to, region](VkCommandBuffer commands) {
    context_.api.CmdCopyImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, to.handle(), VK_IMAGE_LAYOUT_GENERAL, 1,
                              &region);
  };
  steps_.push_back(std::move(step));
}

Plan::Delivery Plan::read(const TextureRegion& region, std::span<std::byte> bytes) {
  if (bytes.size() != region.byte_count()) internal_error("a texture was asked for the wrong number of bytes");
  batch_.held.push_back(region.texture);
  Uses uses;
  const VulkanTexture& texture = use(*region.texture, region.level, 1, VK_IMAGE_USAGE_TRANSFER_SRC_BIT, false, uses);
  std::vector<Plane> planes = planes_of(texture, region, batch_.readback);
  for (const Plane& plane : planes) {
    steps_.push_back(
        {uses, [this, &texture, buffer = plane.slice.buffer, copy = copy_of(region, plane)](auto commands) {
           context_.api.CmdCopyImageToBuffer(commands, texture.handle(), VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &copy);
         }});
  }
  return [planes = std::move(planes), bytes, count = region.texel_count()] {
    if (!planes.front().layout->is_color()) std::ranges::fill(bytes, std::byte{});  // For the bits of no channel.
    for (const Plane& plane : planes) convert(*plane.layout, plane.slice.mapped, plane.on_host, bytes.data(), count);
  };
}

}  // namespace spry::device::vulkan
