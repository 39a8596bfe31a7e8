#include "device/vulkan/memory.hpp"

#include <algorithm>
#include <optional>

#include "device/vulkan/context.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

// Blocks double in size, so that a small program takes little and a large one stays far below the count allowed.
constexpr std::uint64_t first_block_size = std::uint64_t{4} << 20;
constexpr std::uint64_t largest_block_size = std::uint64_t{128} << 20;

constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags coherent = visible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags cached = visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// Vulkan lists types so that the first with the wanted properties has the fewest others.
std::optional<std::uint32_t> find_type(const Adapter& adapter, std::uint32_t allowed,
                                       std::initializer_list<VkMemoryPropertyFlags> choices) {
  for (const VkMemoryPropertyFlags wanted : choices) {
    for (std::uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags flags = adapter.memory.memoryTypes[type].propertyFlags;
      if ((allowed >> type & 1) != 0 && (flags & wanted) == wanted) return type;
    }
  }
  return std::nullopt;
}

bool is_mapped(const Context& context, MemoryUse use) {
  return use == MemoryUse::buffer ? context.unified : use != MemoryUse::image;
}

std::optional<std::uint32_t> choose_type(const Context& context, std::uint32_t allowed, MemoryUse use) {
  const Adapter& adapter = context.adapter;
  if (use == MemoryUse::upload) return find_type(adapter, allowed, {coherent});
  if (use == MemoryUse::readback) return find_type(adapter, allowed, {cached | coherent, cached, coherent});
  if (use == MemoryUse::printed) return find_type(adapter, allowed, {cached | coherent, coherent});
  if (is_mapped(context, use)) return find_type(adapter, allowed, {local | cached | coherent, coherent});
  return find_type(adapter, allowed, {local, 0});
}

bool has_addresses(const Context& context, MemoryUse use) {
  return use == MemoryUse::buffer && context.adapter.has("bufferDeviceAddress");
}

}  // namespace

bool has_unified_memory(const Adapter& adapter) {
  return adapter.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU &&
         find_type(adapter, ~0U, {local | cached | coherent}).has_value();
}

void Allocator::Allocation::invalidate() const {
  const Context& context = allocator_.context_;
  if ((context.adapter.memory.memoryTypes[block_.type].propertyFlags & coherent) == coherent) return;
  // The host never writes to these blocks, so nothing is lost by taking all of one.
  const VkMappedMemoryRange range{
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = memory(), .size = VK_WHOLE_SIZE};
  check(context.api.InvalidateMappedMemoryRanges(context.device, 1, &range), "read memory back");
}

std::unique_ptr<Allocation> Allocator::allocate(const VkMemoryRequirements& needs, MemoryUse use) {
  const std::optional<std::uint32_t> type = choose_type(context_, needs.memoryTypeBits, use);
  if (!type) unsupported("{} has no kind of memory that suits this buffer or texture", context_.id());
  const std::scoped_lock lock(mutex_);
  for (Block& block : blocks_) {
    if (block.type != *type || block.use != use) continue;
    if (const auto offset = block.free.take(needs.size, needs.alignment)) {
      return std::make_unique<Allocation>(*this, block, *offset, needs.size);
    }
  }
  Block& block = add_block(*type, use, needs.size);
  return std::make_unique<Allocation>(*this, block, *block.free.take(needs.size, needs.alignment), needs.size);
}

Allocator::Block& Allocator::add_block(std::uint32_t type, MemoryUse use, std::uint64_t needed) {
  const VkPhysicalDeviceMemoryProperties& memory = context_.adapter.memory;
  const std::uint64_t most =
      std::min(context_.adapter.largest_allocation, memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size);
  if (needed > most) {
    bad_request("{} bytes were asked for, but {} gives at most {} in one piece", needed, context_.id(), most);
  }
  std::uint64_t size = first_block_size;
  for (const Block& block : blocks_) {
    if (block.use == use) size = std::min(size * 2, largest_block_size);
  }

  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo request{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               .pNext = has_addresses(context_, use) ? &flags : nullptr,
                               .allocationSize = std::clamp(size, needed, most),
                               .memoryTypeIndex = type};
  const DeviceFunctions& api = context_.api;
  VkDeviceMemory handle = VK_NULL_HANDLE;
  if (api.AllocateMemory(context_.device, &request, nullptr, &handle) != VK_SUCCESS) {
    // Memory is short, so hold none in reserve.
    blocks_.remove_if([](const Block& block) { return block.free.all_free(); });
    request.allocationSize = needed;
    check(api.AllocateMemory(context_.device, &request, nullptr, &handle), fmt::format("allocate {} bytes", needed));
  }
  ++context_.allocations;
  Block block{
      {handle, context_.device, api.FreeMemory}, type, use, request.allocationSize, FreeRanges(request.allocationSize)};
  if (is_mapped(context_, use)) {
    void* mapped = nullptr;
    check(api.MapMemory(context_.device, handle, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
    block.mapped = static_cast<std::byte*>(mapped);
  }
  return blocks_.emplace_back(std::move(block));
}

void Allocator::give_back(Block& block, std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  block.free.give_back(offset, size);
  if (!block.free.all_free()) return;
  // One empty block of each use is kept, so that making and dropping a buffer in a loop does not reach the driver.
  const bool keep = block.size <= largest_block_size;
  blocks_.remove_if([&, use = block.use, emptied = &block](const Block& other) {
    return keep ? &other != emptied && other.use == use && other.free.all_free() : &other == emptied;
  });
}

void Allocator::release_unused() {
  const std::scoped_lock lock(mutex_);
  blocks_.remove_if([](const Block& block) { return block.free.all_free(); });
}

BoundBuffer::BoundBuffer(Context& context, std::uint64_t size, MemoryUse use) {
  if (size > context.adapter.largest_allocation) {
    bad_request("a buffer of {} bytes is too large: {} takes at most {}", size, context.id(),
                context.adapter.largest_allocation);
  }
  VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  if (use != MemoryUse::readback && use != MemoryUse::printed) {
    usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
             VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
             VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
  }
  if (has_addresses(context, use)) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  const DeviceFunctions& api = context.api;
  const VkBufferCreateInfo creation{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
  handle = context.make(api.CreateBuffer, api.DestroyBuffer, creation, "make a buffer");
  VkMemoryRequirements needs{};
  api.GetBufferMemoryRequirements(context.device, handle.get(), &needs);
  allocation = context.allocator.allocate(needs, use);
  check(api.BindBufferMemory(context.device, handle.get(), allocation->memory(), allocation->offset()),
        "give a buffer its memory");
}

}  // namespace spry::device::vulkan
