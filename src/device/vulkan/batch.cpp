#include "device/vulkan/batch.hpp"

#include <algorithm>

namespace spry::device::vulkan {
namespace {

constexpr std::uint64_t smallest_chunk = std::uint64_t{64} << 10;
constexpr std::uint32_t smallest_pool = 64;
// So that one large upload does not hold its space for ever, while frames that take turns keep theirs.
constexpr std::uint32_t most_idle_resets = 16;

}  // namespace

Slice Arena::take(std::uint64_t size, std::uint64_t alignment) {
  const auto fits = [&](const Chunk& chunk) { return round_up(chunk.used, alignment) + size <= chunk.size; };
  auto chunk = std::ranges::find_if(chunks_, fits);
  if (chunk == chunks_.end()) {
    const std::uint64_t capacity = std::max(size, smallest_chunk << std::min<std::size_t>(chunks_.size(), 8));
    // Smallest first, so that small requests leave a large chunk idle.
    const auto place = std::ranges::find_if(chunks_, [&](const Chunk& other) { return other.size > capacity; });
    chunk = chunks_.insert(place, {BoundBuffer(context_, capacity, use_), capacity});
  }
  const std::uint64_t offset = round_up(chunk->used, alignment);
  chunk->used = offset + size;
  std::byte* mapped = chunk->buffer.allocation->mapped();
  return {chunk->buffer.handle.get(), offset, size, mapped != nullptr ? mapped + offset : nullptr};
}

void Arena::reset() {
  for (Chunk& chunk : chunks_) chunk.idle_resets = std::exchange(chunk.used, 0) != 0 ? 0 : chunk.idle_resets + 1;
  chunks_.remove_if(
      [](const Chunk& chunk) { return chunk.size > smallest_chunk && chunk.idle_resets > most_idle_resets; });
}

std::uint64_t Arena::used() const {
  std::uint64_t bytes = 0;
  for (const Chunk& chunk : chunks_) bytes += chunk.used;
  return bytes;
}

void Arena::invalidate() const {
  for (const Chunk& chunk : chunks_) {
    if (chunk.used != 0) chunk.buffer.allocation->invalidate();
  }
}

VkDescriptorSet DescriptorArena::take(VkDescriptorSetLayout layout, std::uint32_t descriptors) {
  const DeviceFunctions& api = context_.api;
  auto pool = std::ranges::find_if(pools_, [&](const Pool& made) { return made.used + descriptors <= made.capacity; });
  if (pool == pools_.end()) {
    const std::uint32_t capacity = std::max(descriptors, smallest_pool << std::min<std::size_t>(pools_.size(), 8));
    std::vector<VkDescriptorPoolSize> sizes;
    for (int type = VK_DESCRIPTOR_TYPE_SAMPLER; type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER; ++type) {
      sizes.push_back({static_cast<VkDescriptorType>(type), capacity});
    }
    const VkDescriptorPoolCreateInfo creation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = capacity,
                                              .poolSizeCount = static_cast<std::uint32_t>(sizes.size()),
                                              .pPoolSizes = sizes.data()};
    pool = pools_.insert(
        pool, {context_.make(api.CreateDescriptorPool, api.DestroyDescriptorPool, creation, "make room for bindings"),
               capacity});
  }
  pool->used += descriptors;
  const VkDescriptorSetAllocateInfo request{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = pool->handle.get(),
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(api.AllocateDescriptorSets(context_.device, &request, &set), "make a set of bindings");
  return set;
}

void DescriptorArena::reset() {
  for (Pool& pool : pools_) {
    if (std::exchange(pool.used, 0) != 0) context_.api.ResetDescriptorPool(context_.device, pool.handle.get(), 0);
  }
}

Batch::Batch(Context& owner, std::size_t number)
    : context(owner),
      number(number),
      upload(owner, MemoryUse::upload),
      scratch(owner, MemoryUse::buffer),
      readback(owner, MemoryUse::readback),
      print_space(owner, MemoryUse::printed),
      descriptors(owner) {
  const DeviceFunctions& api = context.api;
  const VkCommandPoolCreateInfo pool_creation{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                              .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                              .queueFamilyIndex = context.adapter.queue_family};
  pool = context.make(api.CreateCommandPool, api.DestroyCommandPool, pool_creation, "make a command pool");
  const VkCommandBufferAllocateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool.get(), .commandBufferCount = 1};
  check(api.AllocateCommandBuffers(context.device, &request, &command_buffer), "make a command buffer");
  fence = context.make(api.CreateFence, api.DestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                       "make a fence");
}

void Batch::show_printed() {
  if (printing.empty()) return;
  print_records({printed.mapped, printed.size}, std::exchange(printing, {}), context.print_sink);
}

void Batch::reset() {
  // Neither can fail but for lack of memory, which the next use reports.
  context.api.ResetFences(context.device, 1, &fence.get());
  context.api.ResetCommandPool(context.device, pool.get(), 0);
  descriptors.reset();
  for (Arena* arena : {&upload, &scratch, &readback, &print_space}) arena->reset();
  printing.clear();
  commands.clear();
  held.clear();
}

}  // namespace spry::device::vulkan
