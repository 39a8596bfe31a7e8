#include "device/webgpu/native/formats.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace spry::device::webgpu {
namespace {

struct Row {
  std::string_view name;
  std::uint32_t number;
};

// clang-format off
constexpr Row texture_formats[] = {
    {"r8unorm", WGPUTextureFormat_R8Unorm}, {"r8snorm", WGPUTextureFormat_R8Snorm},
    {"r8uint", WGPUTextureFormat_R8Uint}, {"r8sint", WGPUTextureFormat_R8Sint},
    {"r16uint", WGPUTextureFormat_R16Uint}, {"r16sint", WGPUTextureFormat_R16Sint},
    {"r16float", WGPUTextureFormat_R16Float}, {"rg8unorm", WGPUTextureFormat_RG8Unorm},
    {"rg8snorm", WGPUTextureFormat_RG8Snorm}, {"rg8uint", WGPUTextureFormat_RG8Uint},
    {"rg8sint", WGPUTextureFormat_RG8Sint}, {"r32float", WGPUTextureFormat_R32Float},
    {"r32uint", WGPUTextureFormat_R32Uint}, {"r32sint", WGPUTextureFormat_R32Sint},
    {"rg16uint", WGPUTextureFormat_RG16Uint}, {"rg16sint", WGPUTextureFormat_RG16Sint},
    {"rg16float", WGPUTextureFormat_RG16Float}, {"rgba8unorm", WGPUTextureFormat_RGBA8Unorm},
    {"rgba8unorm-srgb", WGPUTextureFormat_RGBA8UnormSrgb}, {"rgba8snorm", WGPUTextureFormat_RGBA8Snorm},
    {"rgba8uint", WGPUTextureFormat_RGBA8Uint}, {"rgba8sint", WGPUTextureFormat_RGBA8Sint},
    {"bgra8unorm", WGPUTextureFormat_BGRA8Unorm}, {"bgra8unorm-srgb", WGPUTextureFormat_BGRA8UnormSrgb},
    {"rgb10a2uint", WGPUTextureFormat_RGB10A2Uint}, {"rgb10a2unorm", WGPUTextureFormat_RGB10A2Unorm},
    {"rg11b10ufloat", WGPUTextureFormat_RG11B10Ufloat}, {"rgb9e5ufloat", WGPUTextureFormat_RGB9E5Ufloat},
    {"rg32float", WGPUTextureFormat_RG32Float}, {"rg32uint", WGPUTextureFormat_RG32Uint},
    {"rg32sint", WGPUTextureFormat_RG32Sint}, {"rgba16uint", WGPUTextureFormat_RGBA16Uint},
    {"rgba16sint", WGPUTextureFormat_RGBA16Sint}, {"rgba16float", WGPUTextureFormat_RGBA16Float},
    {"rgba32float", WGPUTextureFormat_RGBA32Float}, {"rgba32uint", WGPUTextureFormat_RGBA32Uint},
    {"rgba32sint", WGPUTextureFormat_RGBA32Sint}, {"stencil8", WGPUTextureFormat_Stencil8},
    {"depth16unorm", WGPUTextureFormat_Depth16Unorm}, {"depth24plus", WGPUTextureFormat_Depth24Plus},
    {"depth24plus-stencil8", WGPUTextureFormat_Depth24PlusStencil8}, {"depth32float", WGPUTextureFormat_Depth32Float},
    {"depth32float-stencil8", WGPUTextureFormat_Depth32FloatStencil8}, {"r16unorm", WGPUNativeTextureFormat_R16Unorm},
    {"r16snorm", WGPUNativeTextureFormat_R16Snorm}, {"rg16unorm", WGPUNativeTextureFormat_Rg16Unorm},
    {"rg16snorm", WGPUNativeTextureFormat_Rg16Snorm}, {"rgba16unorm", WGPUNativeTextureFormat_Rgba16Unorm},
    {"rgba16snorm", WGPUNativeTextureFormat_Rgba16Snorm},
};

constexpr Row vertex_formats[] = {
    {"rg8uint", WGPUVertexFormat_Uint8x2}, {"rgba8uint", WGPUVertexFormat_Uint8x4},
    {"rg8sint", WGPUVertexFormat_Sint8x2}, {"rgba8sint", WGPUVertexFormat_Sint8x4},
    {"rg8unorm", WGPUVertexFormat_Unorm8x2}, {"rgba8unorm", WGPUVertexFormat_Unorm8x4},
    {"rg8snorm", WGPUVertexFormat_Snorm8x2}, {"rgba8snorm", WGPUVertexFormat_Snorm8x4},
    {"rg16uint", WGPUVertexFormat_Uint16x2}, {"rgba16uint", WGPUVertexFormat_Uint16x4},
    {"rg16sint", WGPUVertexFormat_Sint16x2}, {"rgba16sint", WGPUVertexFormat_Sint16x4},
    {"rg16unorm", WGPUVertexFormat_Unorm16x2}, {"rgba16unorm", WGPUVertexFormat_Unorm16x4},
    {"rg16snorm", WGPUVertexFormat_Snorm16x2}, {"rgba16snorm", WGPUVertexFormat_Snorm16x4},
    {"rg16float", WGPUVertexFormat_Float16x2}, {"rgba16float", WGPUVertexFormat_Float16x4},
    {"r32uint", WGPUVertexFormat_Uint32}, {"rg32uint", WGPUVertexFormat_Uint32x2},
    {"rgb32uint", WGPUVertexFormat_Uint32x3}, {"rgba32uint", WGPUVertexFormat_Uint32x4},
    {"r32sint", WGPUVertexFormat_Sint32}, {"rg32sint", WGPUVertexFormat_Sint32x2},
    {"rgb32sint", WGPUVertexFormat_Sint32x3}, {"rgba32sint", WGPUVertexFormat_Sint32x4},
    {"r32float", WGPUVertexFormat_Float32}, {"rg32float", WGPUVertexFormat_Float32x2},
    {"rgb32float", WGPUVertexFormat_Float32x3}, {"rgba32float", WGPUVertexFormat_Float32x4},
};
// clang-format on

const Row* row_of(std::span<const Row> rows, const format::Format& format) {
  // Vulkan's packed formats of four bytes are the plain ones.
  const std::string_view name = std::string_view(format.name).substr(0, format.name.find("-pack32"));
  const auto found = std::ranges::find(rows, name, &Row::name);
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

WGPUTextureFormat texture_format(const format::Format& format) {
  const Row* row = row_of(texture_formats, format);
  if (row == nullptr) unsupported("webgpu has no textures of the format {}; try the cpu device", format.name);
  return static_cast<WGPUTextureFormat>(row->number);
}

const format::Format& format_numbered(WGPUTextureFormat number) {
  const auto* row = std::ranges::find(texture_formats, static_cast<std::uint32_t>(number), &Row::number);
  if (row == std::end(texture_formats)) {
    unsupported("WGPUTextureFormat {} is not one of the uncompressed formats", static_cast<std::uint32_t>(number));
  }
  return format::named(row->name);
}

std::optional<WGPUVertexFormat> vertex_format(const format::Format& format) {
  const Row* row = row_of(vertex_formats, format);
  return row == nullptr ? std::nullopt : std::optional(static_cast<WGPUVertexFormat>(row->number));
}

}  // namespace spry::device::webgpu
