// Device memory, taken from the driver in large blocks and handed out in pieces.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "device/vulkan/adapter.hpp"
#include "device/vulkan/free_ranges.hpp"

namespace spry::device::vulkan {

class Context;

enum class MemoryUse {
  buffer,    // On the device. Mapped as well where the context is unified.
  image,     // On the device, and never in a block with buffers, so that their granularity does not matter.
  upload,    // Mapped and coherent.
  readback,  // Mapped, and cached by the host where that can be had. It may not be coherent, so the host only reads it.
  printed,   // Mapped and coherent, since both sides write it. Cached too, where that can be had.
};

/// Whether the device's own memory is the host's, and as quick for the host to read.
bool has_unified_memory(const Adapter& adapter);

class Allocator {
  struct Block;

 public:
  /// A piece of a block, given back when destroyed.
  class Allocation {
   public:
    Allocation(Allocator& allocator, Block& block, std::uint64_t offset, std::uint64_t size)
        : allocator_(allocator), block_(block), offset_(offset), size_(size) {}
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    ~Allocation() { allocator_.give_back(block_, offset_, size_); }

    [[nodiscard]] VkDeviceMemory memory() const { return block_.memory.get(); }
    [[nodiscard]] std::uint64_t offset() const { return offset_; }
    /// Null where the host cannot reach it.
    [[nodiscard]] std::byte* mapped() const { return block_.mapped != nullptr ? block_.mapped + offset_ : nullptr; }
    /// Lets the host see what the device wrote to readback memory.
    void invalidate() const;

   private:
    Allocator& allocator_;
    Block& block_;
    std::uint64_t offset_;
    std::uint64_t size_;
  };

  explicit Allocator(Context& context) : context_(context) {}

  std::unique_ptr<Allocation> allocate(const VkMemoryRequirements& needs, MemoryUse use);
  /// Frees the blocks that were kept for reuse.
  void release_unused();

 private:
  struct Block {
    Owned<VkDeviceMemory> memory;
    std::uint32_t type;
    MemoryUse use;
    std::uint64_t size;
    FreeRanges free;
    std::byte* mapped = nullptr;
  };

  Block& add_block(std::uint32_t type, MemoryUse use, std::uint64_t needed);
  void give_back(Block& block, std::uint64_t offset, std::uint64_t size);

  Context& context_;
  std::mutex mutex_;
  std::list<Block> blocks_;
};

using Allocation = Allocator::Allocation;

/// A buffer with its memory, if that is ours.
struct BoundBuffer {
  BoundBuffer(Context& context, std::uint64_t size, MemoryUse use);
  explicit BoundBuffer(VkBuffer borrowed) : handle(borrowed) {}

  std::unique_ptr<Allocation> allocation;
  Owned<VkBuffer> handle;
};

}  // namespace spry::device::vulkan
