#include "device/cpu/aliases.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <optional>
#include <tuple>

namespace spry::device::cpu {
namespace {

/// Some bytes of a buffer, or some levels of a texture.
struct BoundPart {
  const void* owner = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool is_written = false;
};

std::optional<BoundPart> part_of(const Resource& resource, bool is_written) {
  const auto* texels = std::get_if<TexelBuffer>(&resource);
  if (const BufferRange* range = texels != nullptr ? &texels->range : std::get_if<BufferRange>(&resource))
    return BoundPart{range->buffer.get(), range->offset, range->offset + range->size, is_written};
  if (const TextureView* view = texture_view_in(resource))
    return BoundPart{view->texture.get(), view->first_level, view->first_level + view->levels, is_written};
  return std::nullopt;
}

bool has_written_overlap(std::span<BoundPart> parts) {
  std::ranges::sort(parts, {}, [](const BoundPart& part) { return std::tuple(part.owner, part.begin); });
  std::uint64_t end = 0;
  std::uint64_t written_end = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0 && parts[i].owner != parts[i - 1].owner) end = written_end = 0;
    if (parts[i].begin < (parts[i].is_written ? end : written_end)) return true;
    end = std::max(end, parts[i].end);
    if (parts[i].is_written) written_end = std::max(written_end, parts[i].end);
  }
  return false;
}

}  // namespace

AliasTest::AliasTest(const Shader& shader) {
  for (const BindingUse& use : shader.entry().bindings) {
    const Binding& binding = shader.manifest->bindings[use.index];
    // Variables that share a binding are one object in the code.
    auto known = std::ranges::find_if(
        uses_, [&](const Use& each) { return each.set == binding.set && each.binding == binding.binding; });
    if (known == uses_.end()) known = uses_.insert(known, {binding.set, binding.binding, false});
    known->writes |= use.access == Access::write || use.access == Access::read_write;
  }
}

bool AliasTest::finds_aliases(const Arguments& arguments) const {
  constexpr std::size_t usual_parts = 16;
  std::array<std::byte, 2 * usual_parts * sizeof(BoundPart)> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<BoundPart> parts(&memory);
  parts.reserve(usual_parts);
  bool has_texel_buffers = false;
  for (const Use& use : uses_) {
    const auto slot = std::ranges::find_if(
        arguments.slots, [&](const Slot& each) { return each.set == use.set && each.binding == use.binding; });
    if (slot == arguments.slots.end()) continue;
    for (const Resource& resource : slot->elements) {
      has_texel_buffers |= std::holds_alternative<TexelBuffer>(resource);
      if (const std::optional<BoundPart> part = part_of(resource, use.writes)) parts.push_back(*part);
    }
  }
  // The compiler lets a buffer reference change any buffer, but takes fetched texels as constant.
  if (has_texel_buffers) {
    for (const auto& buffer : arguments.referenced) parts.push_back({buffer.get(), 0, buffer->size(), true});
  }
  return has_written_overlap(parts);
}

}  // namespace spry::device::cpu
