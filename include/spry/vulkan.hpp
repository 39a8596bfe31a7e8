// Running spry inside an application that has its own Vulkan device. Nothing that is adopted is ever destroyed; the
// host keeps each object alive until spry's handles to it are gone and the work that uses it has ended.
#pragma once

#include <memory>

#include "spry/export.hpp"
#include "spry/resident.hpp"
#include "spry/runtime.hpp"
#include "spry/texture.hpp"
#include "spry/vulkan_handles.hpp"

namespace spry::vulkan {

/// A runtime on the host's device and queue. Its work is ordered against the host's own on that queue.
SPRY_API Runtime adopt_device(const HostDevice& device);

/// These three need a runtime from `adopt_device`. A buffer is raw bytes, and keeps its size.
SPRY_API Resident<> adopt_buffer(const Runtime& runtime, const HostBuffer& buffer);
SPRY_API Texture adopt_image(const Runtime& runtime, const HostImage& image);
SPRY_API Sampler adopt_sampler(const Runtime& runtime, Handle sampler);

/// Holds what a recorded frame uses. Keep it until the device has run the command buffer.
using Recording = std::shared_ptr<void>;

/// In place of `Frame::submit`: records the frame into the host's `VkCommandBuffer`, which must be open and outside a
/// render pass. The host submits that once, to the adopted queue, before it uses the frame's residents or textures
/// again. The bound pipelines, descriptor sets, vertex buffers, viewport and scissor are left changed.
[[nodiscard]] SPRY_API Recording record(Frame& frame, Handle command_buffer);

}  // namespace spry::vulkan
