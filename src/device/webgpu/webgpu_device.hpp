// The WebGPU device, as the layers above see it. No WebGPU header is needed to use it.
//
// `wgsl/` translates shaders and `native/` drives the library. In a build without the library's headers, `absent/`
// takes the place of both.
#pragma once

#include <memory>
#include <vector>

#include "device/device.hpp"
#include "support/error.hpp"

namespace spry::device::webgpu {

/// Opens the library's best adapter. Where there is none, an `unsupported` error gives the reason and the remedy.
std::shared_ptr<Device> create_device(const DeviceOptions& options, bool hardware_only);

/// Takes a `WGPUDevice`, and its `WGPUAdapter` or null.
std::shared_ptr<Device> adopt_device(void* device, void* adapter);

/// What a device from `adopt_device` also is.
class Adopter {
 public:
  static Adopter& of(Device& device) {
    if (auto* adopter = dynamic_cast<Adopter*>(&device)) return *adopter;
    bad_request("the host's WebGPU objects need a runtime that adopted their device, but this one made {} itself",
                device.info().id);
  }

  virtual ~Adopter() = default;
  virtual std::shared_ptr<Buffer> adopt_buffer(void* buffer) = 0;
  virtual std::shared_ptr<Texture> adopt_texture(void* texture, bool cube) = 0;
  virtual std::shared_ptr<Texture> adopt_view(void* view, const TextureOptions& options) = 0;
  virtual std::shared_ptr<Sampler> adopt_sampler(void* sampler) = 0;
  virtual void record(std::vector<Command> commands, void* encoder) = 0;
};

}  // namespace spry::device::webgpu
