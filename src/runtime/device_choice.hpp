#pragma once

#include <string>

#include "spirv/module.hpp"
#include "spry/device_info.hpp"

namespace spry {

/// For a module that one kind of device refuses: `; cpu has it`, or nothing where no other device would take it.
std::string device_that_has(const spirv::Module& module, DeviceKind refusing);

}  // namespace spry
