#include "device/webgpu/webgpu_device.hpp"

namespace spry::device::webgpu {

std::shared_ptr<Device> create_device(const DeviceOptions& /*options*/, bool /*hardware_only*/) {
  unsupported(
      "spry was built without wgpu-native 27. Put micromamba, mamba or conda on the path and run ./dev build, which "
      "installs it; or configure with -DSPRY_WEBGPU_ROOT=FOLDER");
}

std::shared_ptr<Device> adopt_device(void* /*device*/, void* /*adapter*/) { return create_device({}, false); }

}  // namespace spry::device::webgpu
