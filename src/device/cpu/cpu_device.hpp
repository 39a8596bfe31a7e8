#pragma once

#include "device/device.hpp"

namespace spry::device::cpu {

std::shared_ptr<Device> create_device(const DeviceOptions& options);

/// What `create_device` would report, without starting anything.
DeviceInfo describe_device(std::uint32_t threads = 0);

}  // namespace spry::device::cpu
