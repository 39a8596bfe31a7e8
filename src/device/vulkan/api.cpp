#include "device/vulkan/api.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace spry::device::vulkan {

InstanceFunctions::InstanceFunctions(PFN_vkGetInstanceProcAddr find, VkInstance instance) : GetInstanceProcAddr(find) {
#define SPRY_VULKAN_LOAD(name) (name) = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  SPRY_VULKAN_INSTANCE_FUNCTIONS(SPRY_VULKAN_LOAD)
#undef SPRY_VULKAN_LOAD
}

DeviceFunctions::DeviceFunctions(PFN_vkGetDeviceProcAddr find, VkDevice device) {
  const auto either = [&](const char* core, const char* extension) {
    const PFN_vkVoidFunction function = find(device, core);
    return function != nullptr ? function : find(device, extension);
  };
#define SPRY_VULKAN_LOAD(name) (name) = reinterpret_cast<PFN_vk##name>(either("vk" #name, "vk" #name "KHR"));
  SPRY_VULKAN_DEVICE_FUNCTIONS(SPRY_VULKAN_LOAD)
#undef SPRY_VULKAN_LOAD
}

PFN_vkGetInstanceProcAddr open_loader() {
  // Never closed, since a driver's threads may outlive its devices.
  void* library = ::dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* find = library != nullptr ? ::dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  if (find != nullptr) return reinterpret_cast<PFN_vkGetInstanceProcAddr>(find);
  unsupported("the Vulkan loader (libvulkan.so.1) cannot be opened; on Debian, install libvulkan1 and a driver");
}

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: bad_request("Vulkan could not {}: the host is out of memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: bad_request("Vulkan could not {}: the device is out of memory", action);
    case VK_ERROR_TOO_MANY_OBJECTS: bad_request("Vulkan could not {}: the device has too many of them", action);
    case VK_ERROR_DEVICE_LOST:
      throw Error(ErrorKind::stopped,
                  "the Vulkan device was lost, and its buffers and textures with it. A shader may have run too long or "
                  "followed a bad address; make a new runtime to go on");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      unsupported("no Vulkan driver was found; install your GPU's, or mesa-vulkan-drivers on Debian");
    case VK_ERROR_LAYER_NOT_PRESENT:
      unsupported("Vulkan could not {}: a layer is missing; on Debian, install vulkan-validationlayers", action);
    case VK_ERROR_INITIALIZATION_FAILED: unsupported("Vulkan could not {}: the driver failed to set it up", action);
    default: unsupported("Vulkan could not {}: the driver gave VkResult {}", action, static_cast<int>(result));
  }
}

}  // namespace spry::device::vulkan
