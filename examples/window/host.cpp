#include "host.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace {

void require(VkResult result, const char* action) {
  if (result < 0) throw std::runtime_error(std::string("cannot ") + action + ": VkResult " + std::to_string(result));
}

/// Calls one of Vulkan's functions that are asked first for a count and then for the items.
template <class Item, class Function, class... Arguments>
std::vector<Item> listed(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  return items;
}

}  // namespace

Host::Host(const char* title) {
  if (glfwInit() == GLFW_FALSE) throw std::runtime_error("there is no display to open a window on");
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  window_ = glfwCreateWindow(960, 540, title, nullptr, nullptr);
  if (window_ == nullptr) throw std::runtime_error("cannot open a window");

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo creation{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  creation.ppEnabledExtensionNames = glfwGetRequiredInstanceExtensions(&creation.enabledExtensionCount);
  require(vkCreateInstance(&creation, nullptr, &instance), "start Vulkan");
  require(glfwCreateWindowSurface(instance, window_, nullptr, &surface_), "make a surface");
  choose_device();
  make_device();
  make_swapchain();
}

Host::~Host() {
  vkDeviceWaitIdle(device);
  vkDestroySwapchainKHR(device, swapchain_, nullptr);
  for (VkSemaphore semaphore : {acquired_, drawn_}) vkDestroySemaphore(device, semaphore, nullptr);
  vkDestroyCommandPool(device, pool_, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroySurfaceKHR(instance, surface_, nullptr);
  vkDestroyInstance(instance, nullptr);
  glfwTerminate();
}

void Host::choose_device() {
  constexpr VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  for (VkPhysicalDevice candidate : listed<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(candidate, &properties);
    const auto families = listed<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, candidate);
    for (queue_family = 0; queue_family < families.size(); ++queue_family) {
      VkBool32 presents = VK_FALSE;
      vkGetPhysicalDeviceSurfaceSupportKHR(candidate, queue_family, surface_, &presents);
      if (presents == VK_FALSE || properties.apiVersion < VK_API_VERSION_1_3) continue;
      if ((families[queue_family].queueFlags & wanted) != wanted) continue;
      physical_device = candidate;
      return;
    }
  }
  throw std::runtime_error("no Vulkan 1.3 device can draw into this window");
}

void Host::make_device() {
  static constexpr float priority = 1;
  static constexpr const char* extension = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
  queue_info_.queueFamilyIndex = queue_family;
  queue_info_.queueCount = 1;
  queue_info_.pQueuePriorities = &priority;
  features_.dynamicRendering = VK_TRUE;
  device_info.pNext = &features_;
  device_info.queueCreateInfoCount = device_info.enabledExtensionCount = 1;
  device_info.pQueueCreateInfos = &queue_info_;
  device_info.ppEnabledExtensionNames = &extension;
  require(vkCreateDevice(physical_device, &device_info, nullptr, &device), "make a device");
  vkGetDeviceQueue(device, queue_family, 0, &queue);

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = queue_family};
  require(vkCreateCommandPool(device, &pool, nullptr, &pool_), "make a command pool");
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  require(vkAllocateCommandBuffers(device, &allocation, &commands), "make a command buffer");
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
  for (VkSemaphore* each : {&acquired_, &drawn_}) {
    require(vkCreateSemaphore(device, &semaphore, nullptr, each), "make a semaphore");
  }

  const auto formats = listed<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, physical_device, surface_);
  const auto plain = std::ranges::find(formats, VK_FORMAT_B8G8R8A8_UNORM, &VkSurfaceFormatKHR::format);
  format = plain != formats.end() ? *plain : formats.at(0);
}

VkExtent2D Host::window_size() const {
  int width = 0;
  int height = 0;
  // A minimised window has no size.
  for (glfwGetFramebufferSize(window_, &width, &height); width == 0 || height == 0;
       glfwGetFramebufferSize(window_, &width, &height)) {
    glfwWaitEvents();
  }
  return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

bool Host::is_open() const {
  glfwPollEvents();
  return glfwWindowShouldClose(window_) == GLFW_FALSE;
}

void Host::make_swapchain() {
  made_for_ = window_size();
  VkSurfaceCapabilitiesKHR limits;
  require(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical_device, surface_, &limits), "ask about the surface");
  extent = {std::clamp(made_for_.width, limits.minImageExtent.width, limits.maxImageExtent.width),
            std::clamp(made_for_.height, limits.minImageExtent.height, limits.maxImageExtent.height)};
  const VkSwapchainCreateInfoKHR creation{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                          .surface = surface_,
                                          .minImageCount = limits.minImageCount,
                                          .imageFormat = format.format,
                                          .imageColorSpace = format.colorSpace,
                                          .imageExtent = extent,
                                          .imageArrayLayers = 1,
                                          .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                          .preTransform = limits.currentTransform,
                                          .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                          .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                          .oldSwapchain = swapchain_};
  require(vkCreateSwapchainKHR(device, &creation, nullptr, &swapchain_), "make a swapchain");
  vkDestroySwapchainKHR(device, creation.oldSwapchain, nullptr);
  images = listed<VkImage>(vkGetSwapchainImagesKHR, device, swapchain_);
}

std::optional<std::uint32_t> Host::begin_frame() {
  const VkExtent2D size = window_size();
  if (size.width != made_for_.width || size.height != made_for_.height) return std::nullopt;
  std::uint32_t image = 0;
  const VkResult result = vkAcquireNextImageKHR(device, swapchain_, UINT64_MAX, acquired_, VK_NULL_HANDLE, &image);
  if (result == VK_ERROR_OUT_OF_DATE_KHR) return std::nullopt;
  require(result, "acquire an image");
  require(vkResetCommandPool(device, pool_, 0), "reset the commands");
  const VkCommandBufferBeginInfo beginning{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vkBeginCommandBuffer(commands, &beginning), "begin the commands");
  return image;
}

void Host::end_frame(std::uint32_t image) {
  require(vkEndCommandBuffer(commands), "end the commands");
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo submission{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &acquired_, &stage, 1, &commands, 1, &drawn_};
  require(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE), "submit");
  const VkPresentInfoKHR presentation{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &drawn_, 1, &swapchain_, &image};
  const VkResult result = vkQueuePresentKHR(queue, &presentation);
  if (result != VK_ERROR_OUT_OF_DATE_KHR) require(result, "present");
  require(vkQueueWaitIdle(queue), "wait");
}
