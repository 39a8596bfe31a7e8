#include "device/vulkan/plan.hpp"

#include <algorithm>
#include <cstring>

namespace spry::device::vulkan {
namespace {

constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkPipelineStageFlags any_stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

void barrier(const Context& context, VkCommandBuffer commands, bool for_host = false,
             std::span<const VkImageMemoryBarrier> images = {}) {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = any_access | (for_host ? VK_ACCESS_HOST_READ_BIT : 0)};
  context.api.CmdPipelineBarrier(commands, any_stage, any_stage | (for_host ? VK_PIPELINE_STAGE_HOST_BIT : 0), 0, 1,
                                 &memory, 0, nullptr, images.size(), images.data());
}

VkImageMemoryBarrier transition(const VulkanTexture& texture, VkImageLayout from, VkImageLayout to) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
          .dstAccessMask = any_access,
          .oldLayout = from,
          .newLayout = to,
          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .image = texture.handle(),
          .subresourceRange = texture.whole()};
}

void copy_slice(const Context& context, VkCommandBuffer commands, const Slice& from, const Slice& to) {
  const VkBufferCopy region{from.offset, to.offset, from.size};
  context.api.CmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
}

Slice filled(Arena& arena, std::span<const std::byte> bytes, std::uint64_t alignment) {
  const Slice slice = arena.take(bytes.size(), alignment);
  std::memcpy(slice.mapped, bytes.data(), bytes.size());
  return slice;
}

}  // namespace

void Plan::add(const Dispatch& dispatch) {
  const auto& pipeline = own<VulkanComputePipeline>(context_, *dispatch.pipeline);
  const auto [x, y, z] = dispatch.groups;
  const auto [most_x, most_y, most_z] = context_.adapter.info.limits.workgroup_count;
  if (x > most_x || y > most_y || z > most_z) {
    bad_request("{}: {}x{}x{} groups were asked for, but {} runs at most {}x{}x{}", pipeline.signature().file, x, y, z,
                context_.id(), most_x, most_y, most_z);
  }
  Step step;
  step.record = [this, &dispatch,
                 bound = bind(pipeline, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.arguments, step.uses)](
                    VkCommandBuffer commands) {
    bound(commands);
    context_.api.CmdDispatch(commands, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
  };
  steps_.push_back(std::move(step));
  ++counted_.dispatches;
}

void Plan::add(const WriteBuffer& write) {
  ++counted_.uploads;
  if (write.bytes.empty()) return;
  if (idle_ && steps_.empty() && own<VulkanBuffer>(context_, *write.buffer).mapped() != nullptr) {
    direct_writes_.push_back(&write);
    return;
  }
  Step step;
  const Slice to =
      use({write.buffer, write.offset, write.bytes.size()}, VK_BUFFER_USAGE_TRANSFER_DST_BIT, true, step.uses);
  step.record = [this, to, from = filled(batch_.upload, write.bytes, 16)](VkCommandBuffer commands) {
    copy_slice(context_, commands, from, to);
  };
  steps_.push_back(std::move(step));
}

void Plan::add(const CopyBuffer& copy) {
  if (copy.from.size == 0) return;
  Uses uses;
  Slice from = use(copy.from, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, false, uses);
  const Slice to = use({copy.to, copy.to_offset, from.size}, VK_BUFFER_USAGE_TRANSFER_DST_BIT, true, uses);
  const auto add_copy = [&](const Slice& source, const Slice& target) {
    steps_.push_back({uses, [=, this](VkCommandBuffer commands) { copy_slice(context_, commands, source, target); }});
  };
  if (from.buffer == to.buffer && from.offset < to.offset + to.size && to.offset < from.offset + from.size) {
    // Vulkan cannot copy between ranges that overlap.
    const Slice between = batch_.scratch.take(from.size, 16);
    add_copy(std::exchange(from, between), between);
  }
  add_copy(from, to);
}

void Plan::clear(const VulkanBuffer& buffer) {
  VkBuffer handle = buffer.handle_for(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  steps_.push_back({{{handle}}, [this, handle](VkCommandBuffer commands) {
                      context_.api.CmdFillBuffer(commands, handle, 0, VK_WHOLE_SIZE, 0);
                    }});
}

void Plan::clear(const VulkanTexture& texture) {
  const auto record = [this, &texture](VkCommandBuffer commands) {
    const VkImageMemoryBarrier first = transition(texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    barrier(context_, commands, false, {&first, 1});
    const VkClearValue zero{};
    const DeviceFunctions& api = context_.api;
    if (texture.stored().is_color()) {
      api.CmdClearColorImage(commands, first.image, first.newLayout, &zero.color, 1, &first.subresourceRange);
    } else {
      const VkClearDepthStencilValue nearest{};
      api.CmdClearDepthStencilImage(commands, first.image, first.newLayout, &nearest, 1, &first.subresourceRange);
    }
  };
  steps_.push_back({{{texture.handle()}}, record});
}

Plan::Delivery Plan::read(const VulkanBuffer& buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  const Slice from{buffer.handle_for(VK_BUFFER_USAGE_TRANSFER_SRC_BIT), offset, bytes.size()};
  const Slice to = batch_.readback.take(bytes.size(), 16);
  steps_.push_back(
      {{{from.buffer, false}}, [=, this](VkCommandBuffer commands) { copy_slice(context_, commands, from, to); }});
  return [=] { std::memcpy(bytes.data(), to.mapped, bytes.size()); };
}

Slice Plan::place(std::span<const std::byte> bytes, bool storage) {
  static constexpr std::byte nothing{};  // Vulkan has no empty ranges.
  if (bytes.empty()) bytes = {&nothing, 1};
  // A robust access may reach this far past a range, so neighbours are kept as far apart.
  constexpr std::uint64_t alignment = 256;
  const Slice staged = filled(batch_.upload, bytes, alignment);
  // Uniforms and vertices are read about once, which costs the same over the bus as a copy does.
  if (!storage || context_.unified) return staged;
  return plain_copies_.emplace_back(staged, batch_.scratch.take(bytes.size(), alignment)).second;
}

Slice Plan::use(const BufferRange& range, VkBufferUsageFlagBits usage, bool writes, Uses& uses) {
  VkBuffer handle = own<VulkanBuffer>(context_, *range.buffer).handle_for(usage);
  uses.push_back({handle, writes, range.offset, range.offset + range.size});
  return {handle, range.offset, range.size};
}

const VulkanTexture& Plan::use(const Texture& texture, std::uint32_t first_level, std::uint32_t levels,
                               VkImageUsageFlags usage, bool writes, Uses& uses) {
  const auto& ours = own<VulkanTexture>(context_, texture);
  ours.require(usage);
  uses.push_back({ours.handle(), writes, first_level, first_level + levels});
  if (ours.host_layouts() != nullptr && std::ranges::count(host_images_, ours.handle(), &VulkanTexture::handle) == 0) {
    host_images_.push_back(&ours);
  }
  return ours;
}

void Plan::outer_barrier(VkCommandBuffer commands, bool opening) {
  std::vector<VkImageMemoryBarrier> transitions;
  for (const VulkanTexture* texture : host_images_) {
    HostLayouts& layouts = *texture->host_layouts();
    const VkImageLayout next = opening ? VK_IMAGE_LAYOUT_GENERAL : layouts.after;
    if (layouts.current != next)
      transitions.push_back(transition(*texture, std::exchange(layouts.current, next), next));
  }
  barrier(context_, commands, !opening, transitions);
}

void Plan::record(VkCommandBuffer commands) {
  for (const WriteBuffer* write : direct_writes_) {
    std::byte* mapped = own<VulkanBuffer>(context_, *write->buffer).mapped();
    std::memcpy(mapped + write->offset, write->bytes.data(), write->bytes.size());
  }
  for (const auto& [from, to] : plain_copies_) copy_slice(context_, commands, from, to);
  // Each of our own submissions ends with a barrier, which also serves the next.
  if (context_.adopted || !plain_copies_.empty()) outer_barrier(commands, true);
  Hazards hazards;
  for (const Step& step : steps_) {
    if (hazards.need_barrier(step.uses)) {
      barrier(context_, commands);
      ++context_.barriers;
    }
    step.record(commands);
  }
  outer_barrier(commands, false);
  context_.uploads += counted_.uploads;
  context_.dispatches += counted_.dispatches;
  context_.draws += counted_.draws;
}

}  // namespace spry::device::vulkan
