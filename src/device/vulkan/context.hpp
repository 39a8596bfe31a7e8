// An open device. Every object made from it holds it, so it is destroyed last.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "device/print_sink.hpp"
#include "device/vulkan/adapter.hpp"
#include "device/vulkan/memory.hpp"
#include "support/disk_cache.hpp"

namespace spry::device::vulkan {

class Context {
 public:
  /// Opens the device with all that `FeatureRequest` asks for.
  Context(Adapter described, const DeviceOptions& options);
  /// Borrows the host's device, which is never destroyed.
  Context(Adapter described, VkDevice borrowed);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Calls a `vkCreate` function. `action` is for `check`.
  template <class Create, class Handle, class Creation>
  Owned<Handle> make(Create create, void(VKAPI_PTR* destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                     const Creation& creation, std::string_view action) {
    Handle handle = VK_NULL_HANDLE;
    check(create(device, &creation, nullptr, &handle), action);
    ++allocations;
    return {handle, device, destroy};
  }

  [[nodiscard]] const std::string& id() const { return adapter.info.id; }
  [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return adapter.properties.limits; }

  const Adapter adapter;
  const bool adopted;
  /// Whether the host reads and writes buffers where they lie, without staging.
  const bool unified;
  const VkDevice device;
  const DeviceFunctions api;
  const DiskCache disk_cache;
  const PrintSink print_sink;
  Allocator allocator{*this};

  std::atomic<std::uint64_t> uploads = 0;
  std::atomic<std::uint64_t> downloads = 0;
  std::atomic<std::uint64_t> dispatches = 0;
  std::atomic<std::uint64_t> draws = 0;
  std::atomic<std::uint64_t> barriers = 0;
  std::atomic<std::uint64_t> allocations = 0;
};

}  // namespace spry::device::vulkan
