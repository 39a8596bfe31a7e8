#include "device/vulkan/signature.hpp"

#include <algorithm>
#include <map>

#include "device/print_buffer.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

VkDescriptorType descriptor_type(const Binding& binding, const std::string& file) {
  switch (binding.kind) {
    case BindingKind::uniform_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case BindingKind::storage_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case BindingKind::sampled_image: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case BindingKind::storage_image: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case BindingKind::combined_image_sampler: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case BindingKind::sampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case BindingKind::uniform_texel_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    case BindingKind::storage_texel_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    default: unsupported(R"({}: "{}" is a kind of binding that spry cannot fill)", file, binding.name);
  }
}

/// Joins a second variable, or a second stage's, to a slot.
void share(SlotLayout& slot, const SlotLayout& other, const std::string& file) {
  if (slot.type != other.type) {
    // An image and a sampler, apart or together, can share a combined descriptor.
    if (std::max(slot.type, other.type) > VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) {
      bad_program(R"({}: "{}" and "{}" are of different kinds, but both are at set {}, binding {})", file, slot.name,
                  other.name, slot.set, slot.binding);
    }
    slot.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  slot.count = slot.count == 0 || other.count == 0 ? 0 : std::max(slot.count, other.count);
  slot.stages |= other.stages;
  slot.read |= other.read;
  slot.written |= other.written;
  if (!slot.image) slot.image = other.image;
}

}  // namespace

VkShaderStageFlagBits stage_of(const Shader& shader) {
  switch (shader.entry().stage) {
    case Stage::compute: return VK_SHADER_STAGE_COMPUTE_BIT;
    case Stage::vertex: return VK_SHADER_STAGE_VERTEX_BIT;
    case Stage::fragment: return VK_SHADER_STAGE_FRAGMENT_BIT;
    default:
      unsupported(R"({}: on Vulkan spry runs compute, vertex and fragment entries, and "{}" is none of them)",
                  shader.module->name(), shader.entry().name);
  }
}

Signature signature_of(std::span<const Shader> shaders, const Adapter& adapter) {
  Signature signature{.file = shaders.back().module->name()};
  std::map<std::pair<std::uint32_t, std::uint32_t>, SlotLayout> slots;
  for (const Shader& shader : shaders) {
    const std::string& file = shader.module->name();
    const VkShaderStageFlags stage = stage_of(shader);
    for (const BindingUse& use : shader.entry().bindings) {
      const Binding& binding = shader.manifest->bindings[use.index];
      const SlotLayout slot{
          .set = binding.set,
          .binding = binding.binding,
          .name = binding.name.empty() ? fmt::format("@{}.{}", binding.set, binding.binding) : binding.name,
          .type = descriptor_type(binding, file),
          .count = binding.count.value_or(1),
          .stages = stage,
          .read = use.access == Access::read || use.access == Access::read_write,
          .written = is_written(use),
          .image = binding.image};
      if (slot.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
          binding.layout->size > adapter.info.limits.uniform_buffer_bytes) {
        unsupported(R"({}: the uniform block "{}" has {} bytes, but {} takes at most {})", file, slot.name,
                    binding.layout->size, adapter.info.id, adapter.info.limits.uniform_buffer_bytes);
      }
      const auto [place, added] = slots.try_emplace({slot.set, slot.binding}, slot);
      if (!added) share(place->second, slot, file);
    }
    if (prints(shader)) {
      signature.prints = true;
      for (const std::uint32_t binding : {0, 1}) {
        const auto type = binding == 0 ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        const SlotLayout slot{.set = print_set, .binding = binding, .name = "printf", .type = type};
        slots.try_emplace({print_set, binding}, slot).first->second.stages |= stage;
      }
    }
    if (const auto& use = shader.entry().push_constant) {
      const std::uint64_t size = shader.manifest->push_constants[use->index].layout->size;
      if (size > adapter.info.limits.push_constant_bytes) {
        unsupported("{} has {} bytes of push constants, but {} takes at most {}", file, size, adapter.info.id,
                    adapter.info.limits.push_constant_bytes);
      }
      signature.push_constants.stageFlags |= stage;
      signature.push_constants.size = std::max<std::uint32_t>(signature.push_constants.size, (size + 3) / 4 * 4);
    }
    signature.follows_addresses |= shader.module->declares(spv::CapabilityPhysicalStorageBufferAddresses);
  }
  for (auto& [place, slot] : slots) signature.slots.push_back(std::move(slot));
  return signature;
}

}  // namespace spry::device::vulkan
