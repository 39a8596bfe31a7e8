// Stands for an application's own window, device and swapchain. Nothing here knows of spry.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <optional>
#include <vector>

struct GLFWwindow;

class Host {
 public:
  explicit Host(const char* title);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  [[nodiscard]] bool is_open() const;
  /// For the window's present size.
  void make_swapchain();
  /// Opens `commands`, and gives the image to draw into; or nothing, where the swapchain must be made again.
  std::optional<std::uint32_t> begin_frame();
  /// Submits `commands`, presents, and waits. One frame at a time keeps the example short.
  void end_frame(std::uint32_t image);

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
  VkDevice device = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;

  VkSurfaceFormatKHR format{};
  VkExtent2D extent{};
  std::vector<VkImage> images;

 private:
  void choose_device();
  void make_device();
  [[nodiscard]] VkExtent2D window_size() const;

  GLFWwindow* window_ = nullptr;
  VkSurfaceKHR surface_ = VK_NULL_HANDLE;
  VkSwapchainKHR swapchain_ = VK_NULL_HANDLE;
  VkExtent2D made_for_{};
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkSemaphore acquired_ = VK_NULL_HANDLE;
  VkSemaphore drawn_ = VK_NULL_HANDLE;
  // What `device_info` points to.
  VkDeviceQueueCreateInfo queue_info_{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
  VkPhysicalDeviceVulkan13Features features_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
};
