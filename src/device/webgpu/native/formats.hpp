// WebGPU's numbers for texel and vertex formats.
#pragma once

#include <optional>

#include "device/webgpu/native/api.hpp"
#include "format/format.hpp"

namespace spry::device::webgpu {

/// Refuses a format that WebGPU lacks.
WGPUTextureFormat texture_format(const format::Format& format);
const format::Format& format_numbered(WGPUTextureFormat number);

std::optional<WGPUVertexFormat> vertex_format(const format::Format& format);

}  // namespace spry::device::webgpu
