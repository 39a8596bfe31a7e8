// Draws the fountain into the swapchain of an application that has its own Vulkan device and window.
// Run it in the fountain's folder. With a number, it ends after so many frames.
#include <cstdlib>
#include <iostream>
#include <spry/vulkan.hpp>

#include "../fountain/fountain.hpp"
#include "host.hpp"

namespace {

std::vector<spry::Texture> adopt_swapchain(const spry::Runtime& runtime, const Host& host) {
  std::vector<spry::Texture> targets;
  targets.reserve(host.images.size());
  for (VkImage image : host.images) {
    targets.push_back(spry::vulkan::adopt_image(runtime, {.image = image,
                                                          .options = {host.extent.width, host.extent.height},
                                                          .format = static_cast<std::uint32_t>(host.format.format),
                                                          .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                                          .final_layout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR}));
  }
  return targets;
}

}  // namespace

int main(int count, char** arguments) try {
  const long frames = count > 1 ? std::strtol(arguments[1], nullptr, 10) : -1;
  Host host("spry");
  const spry::Runtime runtime = spry::vulkan::adopt_device({.instance = host.instance,
                                                            .physical_device = host.physical_device,
                                                            .device = host.device,
                                                            .queue = host.queue,
                                                            .queue_family = host.queue_family,
                                                            .api_version = VK_API_VERSION_1_3,
                                                            .create_info = &host.device_info});
  std::vector<spry::Texture> targets = adopt_swapchain(runtime, host);
  const Fountain fountain(runtime, targets.front().options().format);

  for (long drawn = 0; drawn != frames && host.is_open();) {
    const std::optional<std::uint32_t> image = host.begin_frame();
    if (!image) {
      targets.clear();
      host.make_swapchain();
      targets = adopt_swapchain(runtime, host);
      continue;
    }
    spry::Frame frame = runtime.frame();
    fountain.record(frame, 1, targets[*image]);
    const spry::vulkan::Recording recording = spry::vulkan::record(frame, host.commands);
    host.end_frame(*image);  // This waits, so the recording can go.
    ++drawn;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
