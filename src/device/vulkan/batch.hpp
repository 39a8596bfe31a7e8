// All that one submission needs from the driver. Batches are reused, which is why a repeated frame allocates nothing.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "device/commands.hpp"
#include "device/print_buffer.hpp"
#include "device/vulkan/context.hpp"

namespace spry::device::vulkan {

struct Slice {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::byte* mapped = nullptr;
};

/// Buffer space that is handed out in order and taken back all at once.
class Arena {
 public:
  Arena(Context& context, MemoryUse use) : context_(context), use_(use) {}

  Slice take(std::uint64_t size, std::uint64_t alignment);
  void reset();
  [[nodiscard]] std::uint64_t used() const;
  /// Lets the host see what the device wrote.
  void invalidate() const;

 private:
  struct Chunk {
    BoundBuffer buffer;
    std::uint64_t size;
    std::uint64_t used = 0;
    std::uint32_t idle_resets = 0;
  };

  Context& context_;
  MemoryUse use_;
  std::list<Chunk> chunks_;
};

/// Likewise for descriptor sets.
class DescriptorArena {
 public:
  explicit DescriptorArena(Context& context) : context_(context) {}

  VkDescriptorSet take(VkDescriptorSetLayout layout, std::uint32_t descriptors);
  void reset();

 private:
  struct Pool {
    Owned<VkDescriptorPool> handle;
    std::uint32_t capacity;  // Of each type, and of sets.
    std::uint32_t used = 0;
  };

  Context& context_;
  std::vector<Pool> pools_;
};

struct Batch {
  Batch(Context& owner, std::size_t number);

  /// These two are for when the device has finished with it.
  void show_printed();
  void reset();

  Context& context;
  std::size_t number;
  Owned<VkCommandPool> pool;
  VkCommandBuffer command_buffer = VK_NULL_HANDLE;
  Owned<VkFence> fence;
  Arena upload;
  Arena scratch;  // On the device.
  Arena readback;
  Arena print_space;
  DescriptorArena descriptors;
  Slice printed;                             // In `print_space`.
  std::vector<const RecordSites*> printing;  // By the number of each command that prints.
  // These keep alive what the device is using.
  std::vector<Command> commands;
  std::vector<std::shared_ptr<const void>> held;
};

}  // namespace spry::device::vulkan
