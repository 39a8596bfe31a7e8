// Vulkan's C API, loaded at run time into a table for each instance and device.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>
#include <utility>
#include <vector>

// clang-format off
#define SPRY_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(CreateDebugUtilsMessengerEXT) X(CreateDevice) X(DestroyDebugUtilsMessengerEXT) X(DestroyInstance) \
  X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(GetDeviceProcAddr) \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceFormatProperties2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceQueueFamilyProperties)

#define SPRY_VULKAN_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(BindImageMemory) X(CmdBeginRendering) X(CmdBindDescriptorSets) X(CmdBindIndexBuffer) X(CmdBindPipeline) \
  X(CmdBindVertexBuffers) X(CmdClearColorImage) X(CmdClearDepthStencilImage) X(CmdCopyBuffer) X(CmdCopyBufferToImage) \
  X(CmdCopyImage) X(CmdCopyImageToBuffer) X(CmdDispatch) X(CmdDraw) X(CmdDrawIndexed) X(CmdEndRendering) \
  X(CmdFillBuffer) X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdResolveImage) X(CmdSetScissor) X(CmdSetViewport) \
  X(CreateBuffer) X(CreateBufferView) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorPool) \
  X(CreateDescriptorSetLayout) X(CreateFence) X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) \
  X(CreatePipelineCache) X(CreatePipelineLayout) X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) \
  X(DestroyBufferView) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice) \
  X(DestroyFence) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineCache) \
  X(DestroyPipelineLayout) X(DestroySampler) X(DestroyShaderModule) X(EndCommandBuffer) X(FreeMemory) \
  X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetFenceStatus) \
  X(GetImageMemoryRequirements) X(GetPipelineCacheData) X(InvalidateMappedMemoryRanges) X(MapMemory) X(QueueSubmit) \
  X(ResetCommandPool) X(ResetDescriptorPool) X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

#include "device/fork.hpp"

namespace spry::device::vulkan {

#define SPRY_VULKAN_DECLARE(name) PFN_vk##name name = nullptr;

/// What the instance lacks is null.
struct InstanceFunctions {
  InstanceFunctions() = default;
  InstanceFunctions(PFN_vkGetInstanceProcAddr find, VkInstance instance);

  SPRY_VULKAN_DECLARE(GetInstanceProcAddr)
  SPRY_VULKAN_INSTANCE_FUNCTIONS(SPRY_VULKAN_DECLARE)
};

/// A function that the device's version lacks is taken from its KHR extension, or is null.
struct DeviceFunctions {
  DeviceFunctions(PFN_vkGetDeviceProcAddr find, VkDevice device);

  SPRY_VULKAN_DEVICE_FUNCTIONS(SPRY_VULKAN_DECLARE)
};

#undef SPRY_VULKAN_DECLARE

/// Opens the system's loader, which then stays open. Its absence is an `unsupported` error.
PFN_vkGetInstanceProcAddr open_loader();

/// Throws for a failure. `action` completes "Vulkan could not ...".
void check(VkResult result, std::string_view action);

/// Calls one of Vulkan's functions that give a count and then a list.
template <class Item, class Function, class... Leading>
std::vector<Item> enumerate(Function function, Leading... leading) {
  std::uint32_t count = 0;
  function(leading..., &count, nullptr);
  std::vector<Item> items(count);
  if (count != 0) function(leading..., &count, items.data());
  items.resize(count);
  return items;
}

/// An object of a device, which must outlive it. Without a destroyer it is only borrowed.
template <class Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  explicit Owned(Handle borrowed) : handle_(borrowed) {}
  Owned(Handle handle, VkDevice device, Destroy destroy) : handle_(handle), device_(device), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(device_, other.device_);
    std::swap(destroy_, other.destroy_);
    std::swap(home_, other.home_);
    return *this;
  }
  ~Owned() {
    if (destroy_ != nullptr && !home_.is_inherited()) destroy_(device_, handle_, nullptr);
  }

  [[nodiscard]] const Handle& get() const { return handle_; }
  explicit operator bool() const { return handle_ != VK_NULL_HANDLE; }

 private:
  Handle handle_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
  HomeProcess home_;
};

}  // namespace spry::device::vulkan
