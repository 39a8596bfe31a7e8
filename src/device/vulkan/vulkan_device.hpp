// The Vulkan device, as the layers above see it. No Vulkan header is needed to use it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "spry/vulkan_handles.hpp"

namespace spry::device::vulkan {

struct Listing {
  std::vector<DeviceInfo> devices;  // `vulkan:N` is the Nth. Hardware comes first, discrete before integrated.
  std::string reason;               // Why there is none, and what to do about it.
  std::shared_ptr<void> drivers;    // Keeps them loaded, so that opening a device meanwhile does not load them again.
};

/// False where the system has no GPU's device file and no driver was chosen by hand. It takes microseconds, whereas
/// `list_devices` loads every driver.
bool may_have_gpu();

/// Never throws for want of a loader or driver.
Listing list_devices();

/// Opens `vulkan:index`. Where there is no such device, an `unsupported` error gives the reason.
std::shared_ptr<Device> create_device(std::size_t index, const DeviceOptions& options);

/// The host's own objects, which are never destroyed. `device` must have come from `adopt_device`.
std::shared_ptr<Device> adopt_device(const spry::vulkan::HostDevice& host);
std::shared_ptr<Buffer> adopt_buffer(Device& device, const spry::vulkan::HostBuffer& host);
std::shared_ptr<Texture> adopt_image(Device& device, const spry::vulkan::HostImage& host);
std::shared_ptr<Sampler> adopt_sampler(Device& device, spry::vulkan::Handle host);

/// Records into the host's command buffer. What comes back must be kept until the device has run that.
std::shared_ptr<void> record(Device& device, std::vector<Command> commands, spry::vulkan::Handle command_buffer);

}  // namespace spry::device::vulkan
