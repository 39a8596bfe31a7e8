// The Vulkan device, as the layers above see it. No Vulkan header is needed to use it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace spry::device::vulkan {

struct Listing {
  std::vector<DeviceInfo> devices;  // `vulkan:N` is the Nth. Hardware comes first, discrete before integrated.
  std::string reason;               // Why there is none, and what to do about it.
};

/// Never throws for want of a loader or driver.
Listing list_devices();

/// Opens `vulkan:index`. Where there is no such device, an `unsupported` error gives the reason.
std::shared_ptr<Device> create_device(std::size_t index, const DeviceOptions& options);

}  // namespace spry::device::vulkan
