#include "device/vulkan/context.hpp"

namespace spry::device::vulkan {
namespace {

VkDevice open_device(const Adapter& adapter) {
  const InstanceFunctions& api = adapter.instance->api;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const FeatureRequest request(*adapter.instance, adapter.handle, adapter.version);
  VkDeviceCreateInfo creation = request.create_info();
  creation.queueCreateInfoCount = 1;
  creation.pQueueCreateInfos = &queue;
  VkDevice device = VK_NULL_HANDLE;
  check(api.CreateDevice(adapter.handle, &creation, nullptr, &device), "open " + adapter.info.name);
  return device;
}

}  // namespace

Context::Context(Adapter described, const DeviceOptions& options)
    : adapter(std::move(described)),
      adopted(false),
      unified(!options.force_staging && has_unified_memory(adapter)),
      device(open_device(adapter)),
      api(adapter.instance->api.GetDeviceProcAddr, device),
      print_sink(options) {}

// Never unified: we cannot tell when the host's own work is using a buffer.
Context::Context(Adapter described, VkDevice borrowed)
    : adapter(std::move(described)),
      adopted(true),
      unified(false),
      device(borrowed),
      api(adapter.instance->api.GetDeviceProcAddr, device) {}

Context::~Context() {
  allocator.release_unused();
  if (!adopted) api.DestroyDevice(device, nullptr);
}

}  // namespace spry::device::vulkan
