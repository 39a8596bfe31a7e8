// The peer: Mesa's lavapipe, driven by the fewest Vulkan calls that will do and with no optional feature on.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workload.hpp"

namespace spry::bench {

void require_success(VkResult result, std::string_view action);

/// The first lavapipe that the loader lists. `VK_ICD_FILENAMES` tells the loader where to look.
class Lavapipe {
 public:
  Lavapipe();
  Lavapipe(const Lavapipe&) = delete;
  Lavapipe& operator=(const Lavapipe&) = delete;
  ~Lavapipe();

  [[nodiscard]] VkDevice device() const { return device_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  /// Submits and waits.
  void run(VkCommandBuffer commands) const;

 private:
  VkPhysicalDevice find_driver();

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::string name_;
  std::string version_;
};

/// Makes objects of a device, and destroys them in reverse order.
class VulkanObjects {
 public:
  explicit VulkanObjects(VkDevice device) : device_(device) {}
  VulkanObjects(const VulkanObjects&) = delete;
  VulkanObjects& operator=(const VulkanObjects&) = delete;
  ~VulkanObjects() {
    for (; !destroyers_.empty(); destroyers_.pop_back()) destroyers_.back()();
  }

  template <class Handle>
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), Destroy<Handle> destroy,
              const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    require_success(create(device_, &info, nullptr, &handle), "make an object");
    return keep(handle, destroy);
  }

  template <class Handle>
  Handle keep(Handle handle, Destroy<Handle> destroy) {
    destroyers_.emplace_back([this, handle, destroy] { destroy(device_, handle, nullptr); });
    return handle;
  }

 private:
  VkDevice device_;
  std::vector<std::function<void()>> destroyers_;
};

/// A job on lavapipe: one command buffer that is recorded once and submitted many times.
class PlainDispatch {
 public:
  /// Fills and binds the buffers. `compile` is a step of its own so that it can be timed.
  PlainDispatch(const Lavapipe& lavapipe, const Job& job);

  PlainDispatch& compile();
  void operator()() const { lavapipe_.run(commands_); }
  [[nodiscard]] Words result() const { return {result_.begin(), result_.end()}; }

 private:
  VkBuffer upload(const Words& words);
  void make_descriptor_set();

  const Lavapipe& lavapipe_;
  const Job& job_;
  VulkanObjects objects_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::span<std::uint32_t> result_;  // The mapped memory of the last buffer.
};

}  // namespace spry::bench
