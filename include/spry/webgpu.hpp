// Running spry inside an application that has its own WebGPU device, from the shared library of wgpu-native 27.
// spry holds a reference to each object that it adopts, and never destroys one.
#pragma once

#include "spry/export.hpp"
#include "spry/resident.hpp"
#include "spry/runtime.hpp"
#include "spry/texture.hpp"

namespace spry::webgpu {

/// Any WebGPU handle, such as a `WGPUDevice` or a `WGPUBuffer`.
using Handle = void*;

struct HostDevice {
  Handle device = nullptr;
  Handle adapter = nullptr;  ///< May be left out. It gives the device's name, and whether it is hardware.
};

/// A runtime on the host's device, with the features and limits that the host asked for. Its work is ordered against
/// the host's own on the device's queue.
SPRY_API Runtime adopt_device(const HostDevice& device);

// The rest need a runtime from `adopt_device`, and objects of that device.

/// Raw bytes, which keep their size. The buffer must not be mapped while spry uses it.
SPRY_API Resident<> adopt_buffer(const Runtime& runtime, Handle buffer);
/// With `cube`, the layers of a 2D texture are the faces of cubes.
SPRY_API Texture adopt_texture(const Runtime& runtime, Handle texture, bool cube = false);
/// WebGPU cannot describe a view, so `options` must. It can be bound whole or drawn to, but not read or written.
SPRY_API Texture adopt_view(const Runtime& runtime, Handle view, const TextureOptions& options);
SPRY_API Sampler adopt_sampler(const Runtime& runtime, Handle sampler);

/// In place of `Frame::submit`: records the frame into the host's `WGPUCommandEncoder`, which must have no pass open.
/// The host submits that before it uses the frame's residents or textures again. If this throws, drop the encoder.
SPRY_API void record(Frame& frame, Handle encoder);

}  // namespace spry::webgpu
