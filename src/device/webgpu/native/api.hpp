// WebGPU's C API, loaded at run time, with the few additions of wgpu-native.
#pragma once

#include <wgpu.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/round_up.hpp"

// clang-format off
#define SPRY_WEBGPU_OBJECTS(X) \
  X(Adapter) X(BindGroup) X(BindGroupLayout) X(Buffer) X(CommandBuffer) X(CommandEncoder) X(ComputePassEncoder) \
  X(ComputePipeline) X(Device) X(Instance) X(PipelineLayout) X(Queue) X(RenderPassEncoder) X(RenderPipeline) \
  X(Sampler) X(ShaderModule) X(Texture) X(TextureView)

// The library aborts in several functions that it exports but does not implement. None of those is here.
#define SPRY_WEBGPU_FUNCTIONS(X) \
  X(AdapterGetInfo) X(AdapterGetLimits) X(AdapterHasFeature) X(AdapterInfoFreeMembers) X(AdapterRequestDevice) \
  X(BufferGetConstMappedRange) X(BufferGetSize) X(BufferGetUsage) X(BufferMapAsync) X(BufferUnmap) \
  X(CommandEncoderBeginComputePass) X(CommandEncoderBeginRenderPass) X(CommandEncoderCopyBufferToBuffer) \
  X(CommandEncoderCopyBufferToTexture) X(CommandEncoderCopyTextureToBuffer) X(CommandEncoderCopyTextureToTexture) \
  X(CommandEncoderFinish) X(ComputePassEncoderDispatchWorkgroups) X(ComputePassEncoderEnd) \
  X(ComputePassEncoderSetBindGroup) X(ComputePassEncoderSetPipeline) X(CreateInstance) X(DeviceCreateBindGroup) \
  X(DeviceCreateBindGroupLayout) X(DeviceCreateBuffer) X(DeviceCreateCommandEncoder) X(DeviceCreateComputePipeline) \
  X(DeviceCreatePipelineLayout) X(DeviceCreateRenderPipeline) X(DeviceCreateSampler) X(DeviceCreateShaderModule) \
  X(DeviceCreateTexture) X(DeviceGetLimits) X(DeviceGetQueue) X(DeviceHasFeature) X(DevicePoll) \
  X(DevicePopErrorScope) X(DevicePushErrorScope) X(InstanceRequestAdapter) X(QueueOnSubmittedWorkDone) \
  X(QueueSubmit) X(QueueWriteBuffer) X(RenderPassEncoderDraw) X(RenderPassEncoderDrawIndexed) \
  X(RenderPassEncoderEnd) X(RenderPassEncoderSetBindGroup) X(RenderPassEncoderSetBlendConstant) \
  X(RenderPassEncoderSetIndexBuffer) X(RenderPassEncoderSetPipeline) X(RenderPassEncoderSetScissorRect) \
  X(RenderPassEncoderSetStencilReference) X(RenderPassEncoderSetVertexBuffer) X(RenderPassEncoderSetViewport) \
  X(TextureCreateView) X(TextureGetDepthOrArrayLayers) X(TextureGetDimension) X(TextureGetFormat) \
  X(TextureGetHeight) X(TextureGetMipLevelCount) X(TextureGetSampleCount) X(TextureGetUsage) X(TextureGetWidth)
// clang-format on

#include "device/fork.hpp"

namespace spry::device::webgpu {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator.
#define SPRY_WEBGPU_DECLARE(name) decltype(&wgpu##name) name = nullptr;
#define SPRY_WEBGPU_DECLARE_COUNTING(name) SPRY_WEBGPU_DECLARE(name##AddRef) SPRY_WEBGPU_DECLARE(name##Release)
  SPRY_WEBGPU_FUNCTIONS(SPRY_WEBGPU_DECLARE)
  SPRY_WEBGPU_OBJECTS(SPRY_WEBGPU_DECLARE_COUNTING)
#undef SPRY_WEBGPU_DECLARE_COUNTING
#undef SPRY_WEBGPU_DECLARE
};

/// Opens the library on first use, and keeps it open. One that is missing or of another version is `unsupported`.
const Api& api();

/// Refuses a process whose own WebGPU calls go to another library, since handles cannot pass between two.
void require_same_library_as_host();

struct References {
#define SPRY_WEBGPU_COUNT(name)                                      \
  static void add(WGPU##name handle) { api().name##AddRef(handle); } \
  void operator()(WGPU##name handle) const {                         \
    if (!home.is_inherited()) api().name##Release(handle);           \
  }
  SPRY_WEBGPU_OBJECTS(SPRY_WEBGPU_COUNT)
#undef SPRY_WEBGPU_COUNT

  HomeProcess home;
};

/// One reference to an object. Recorded commands have their own.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, References>;

template <class Handle>
Owned<Handle> owned(Handle made) {
  return Owned<Handle>(made);
}

template <class Handle>
Owned<Handle> retained(Handle borrowed) {
  References::add(borrowed);
  return Owned<Handle>(borrowed);
}

inline WGPUStringView view_of(std::string_view text) { return {text.data(), text.size()}; }
std::string text_of(WGPUStringView view);

}  // namespace spry::device::webgpu
