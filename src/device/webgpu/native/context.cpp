#include "device/webgpu/native/context.hpp"

#include <algorithm>
#include <sstream>

#include "support/error.hpp"

namespace spry::device::webgpu {
namespace {

constexpr std::uint32_t wanted_features[] = {
    WGPUFeatureName_DepthClipControl,
    WGPUFeatureName_Depth32FloatStencil8,
    WGPUFeatureName_RG11B10UfloatRenderable,
    WGPUFeatureName_BGRA8UnormStorage,
    WGPUFeatureName_Float32Filterable,
    WGPUNativeFeature_TextureAdapterSpecificFormatFeatures,
    WGPUNativeFeature_TextureFormat16bitNorm,
    WGPUNativeFeature_VertexWritableStorage,
    WGPUNativeFeature_PolygonModeLine,
    WGPUNativeFeature_PolygonModePoint,
    WGPUNativeFeature_ShaderF64,
    WGPUNativeFeature_ShaderInt64,
    WGPUNativeFeature_ShaderPrimitiveIndex,
    WGPUNativeFeature_ShaderEarlyDepthTest,
    WGPUNativeFeature_Subgroup,
    WGPUNativeFeature_SubgroupBarrier,
};

constexpr const char* drawing_features[] = {"depthBiasClamp",
                                            "fullDrawIndexUint32",
                                            "independentBlend",
                                            "indexTypeUint8",
                                            "primitiveTopologyListRestart",
                                            "VK_EXT_index_type_uint8",
                                            "VK_KHR_index_type_uint8",
                                            "VK_EXT_primitive_topology_list_restart"};

/// What a callback was given. This library calls back before the request returns.
template <class Handle>
struct Answer {
  Owned<Handle> handle;
  std::string message;

  template <class Status>
  static void take(Status /*status*/, Handle handle, WGPUStringView message, void* answer, void* /*unused*/) {
    *static_cast<Answer*>(answer) = {owned(handle), text_of(message)};
  }
};

/// The library's report, without its frame and on one line.
std::string condensed(const std::string& report) {
  constexpr std::size_t longest = 600;
  constexpr std::string_view frame = "Caused by:";
  const std::size_t start = report.find(frame);
  std::istringstream words(start == std::string::npos ? report : report.substr(start + frame.size()));
  std::string text;
  for (std::string word; text.size() < longest && words >> word;) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::pair<std::string, bool> name_and_hardware(WGPUAdapter adapter) {
  WGPUAdapterInfo about{.adapterType = WGPUAdapterType_Unknown};
  if (adapter == nullptr || api().AdapterGetInfo(adapter, &about) != WGPUStatus_Success)
    return {"the host's device", true};
  const std::string name = text_of(about.device);
  const char* backend = about.backendType == WGPUBackendType_Metal    ? "Metal"
                        : about.backendType == WGPUBackendType_D3D12  ? "Direct3D 12"
                        : about.backendType == WGPUBackendType_Vulkan ? "Vulkan"
                                                                      : "OpenGL";
  const bool hardware = about.adapterType != WGPUAdapterType_CPU;
  api().AdapterInfoFreeMembers(about);
  return {fmt::format("{} through wgpu-native and {}", name, backend), hardware};
}

Owned<WGPUAdapter> best_adapter() {
  // OpenGL is left out: it lacks much of WebGPU, without saying so in features.
  const WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Primary,
                                  .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  const auto instance = owned(api().CreateInstance(&descriptor));
  const WGPURequestAdapterOptions options{.featureLevel = WGPUFeatureLevel_Core,
                                          .powerPreference = WGPUPowerPreference_HighPerformance};
  Answer<WGPUAdapter> adapter;
  if (instance) {
    api().InstanceRequestAdapter(instance.get(), &options,
                                 {nullptr, WGPUCallbackMode_AllowSpontaneous, decltype(adapter)::take, &adapter});
  }
  if (!adapter.handle) {
    unsupported(
        "no Vulkan, Metal or Direct3D 12 driver was found; install your GPU's, or mesa-vulkan-drivers on Debian");
  }
  return std::move(adapter.handle);
}

}  // namespace

std::shared_ptr<Context> Context::open(const DeviceOptions& options, bool hardware_only) {
  const Owned<WGPUAdapter> adapter = best_adapter();
  if (hardware_only && !name_and_hardware(adapter.get()).second) {
    unsupported("it has only a software driver, which is used only when asked for by name");
  }
  std::vector<WGPUFeatureName> features;
  for (const std::uint32_t number : wanted_features) {
    const auto feature = static_cast<WGPUFeatureName>(number);
    if (api().AdapterHasFeature(adapter.get(), feature) != 0) features.push_back(feature);
  }
  WGPULimits limits{};
  api().AdapterGetLimits(adapter.get(), &limits);
  // The library's own handlers abort. Errors, and a loss, are taken from scopes instead.
  const auto ignore = [](const WGPUDevice*, auto, WGPUStringView, void*, void*) {};
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = ignore},
      .uncapturedErrorCallbackInfo = {.callback = ignore}};
  Answer<WGPUDevice> device;
  api().AdapterRequestDevice(adapter.get(), &descriptor,
                             {nullptr, WGPUCallbackMode_AllowSpontaneous, decltype(device)::take, &device});
  if (!device.handle) unsupported("WebGPU could not make a device: {}", condensed(device.message));
  auto context = std::make_shared<Context>(std::move(device.handle), adapter.get());
  context->log = options.log;
  context->is_only_choice = options.is_only_choice;
  return context;
}

Context::Context(Owned<WGPUDevice> device, WGPUAdapter adapter)
    : device_(std::move(device)), queue_(api().DeviceGetQueue(device_.get())) {
  api().DeviceGetLimits(device_.get(), &limits);
  const bool int64 = has(WGPUNativeFeature_ShaderInt64);
  abilities = {.int64 = int64,
               .float64 = int64 && has(WGPUNativeFeature_ShaderF64),  // Doubles pass through integers to reach memory.
               .subgroups = has(WGPUNativeFeature_Subgroup),
               .subgroup_barrier = has(WGPUNativeFeature_SubgroupBarrier),
               .vertex_stores = has(WGPUNativeFeature_VertexWritableStorage),
               .early_depth_test = has(WGPUNativeFeature_ShaderEarlyDepthTest),
               .primitive_index = has(WGPUNativeFeature_ShaderPrimitiveIndex),
               .shared_bytes = limits.maxComputeWorkgroupStorageSize,
               .uniform_bytes = limits.maxUniformBufferBindingSize / 16 * 16};
  describe(adapter);
}

void Context::describe(WGPUAdapter adapter) {
  info = {.kind = DeviceKind::webgpu, .id = "webgpu", .features = wgsl::shader_features(abilities)};
  std::tie(info.name, info.hardware_gpu) = name_and_hardware(adapter);
  info.features.insert(info.features.end(), std::begin(drawing_features), std::end(drawing_features));
  if (has(WGPUFeatureName_DepthClipControl)) info.features.emplace_back("depthClamp");
  if (has(WGPUNativeFeature_PolygonModeLine) && has(WGPUNativeFeature_PolygonModePoint)) {
    info.features.emplace_back("fillModeNonSolid");
  }
  const std::uint32_t groups = limits.maxComputeWorkgroupsPerDimension;
  info.limits = {
      .workgroup_size = {limits.maxComputeWorkgroupSizeX, limits.maxComputeWorkgroupSizeY,
                         limits.maxComputeWorkgroupSizeZ},
      .workgroup_invocations = limits.maxComputeInvocationsPerWorkgroup,
      .workgroup_count = {groups, groups, groups},
      .shared_memory_bytes = abilities.shared_bytes,
      .storage_buffer_bytes = std::min(limits.maxStorageBufferBindingSize, limits.maxBufferSize) / 4 * 4,
      .uniform_buffer_bytes = abilities.uniform_bytes,
      .push_constant_bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(abilities.uniform_bytes, 1 << 16)),
      .buffer_offset_alignment =
          std::max(limits.minUniformBufferOffsetAlignment, limits.minStorageBufferOffsetAlignment),
      .texture_size = limits.maxTextureDimension2D,
      .texture_layers = limits.maxTextureArrayLayers,
      .color_targets = limits.maxColorAttachments};
}

bool Context::has(std::uint32_t feature) const {
  return api().DeviceHasFeature(device(), static_cast<WGPUFeatureName>(feature)) != 0;
}

void Context::guarded(std::string_view action, const std::function<void()>& calls) {
  constexpr WGPUErrorFilter filters[] = {WGPUErrorFilter_Validation, WGPUErrorFilter_OutOfMemory};
  struct Report {
    WGPUErrorType type = WGPUErrorType_NoError;
    std::string message;
  } report;
  const auto take = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message, void* into, void*) {
    auto& first = *static_cast<Report*>(into);
    if (first.type == WGPUErrorType_NoError) first = {type, text_of(message)};
  };
  const std::scoped_lock lock(mutex);
  require_alive();
  for (const WGPUErrorFilter filter : filters) api().DevicePushErrorScope(device(), filter);
  std::exception_ptr thrown;
  try {
    calls();
  } catch (...) {
    thrown = std::current_exception();
  }
  for (std::size_t i = 0; i < std::size(filters); ++i) {
    api().DevicePopErrorScope(device(), {nullptr, WGPUCallbackMode_AllowSpontaneous, take, &report});
  }
  // The library reports a lost device as a mistake in each later call.
  if (report.message.find("device is lost") != std::string::npos) lost_ = true;
  require_alive();
  if (thrown) std::rethrow_exception(thrown);
  if (report.type == WGPUErrorType_OutOfMemory || report.message.find("Not enough memory") != std::string::npos) {
    bad_request("WebGPU could not {}: the device is out of memory", action);
  }
  if (report.type != WGPUErrorType_NoError) unsupported("WebGPU could not {}: {}", action, condensed(report.message));
}

void Context::require_alive() const {
  if (!lost_) return;
  throw Error(ErrorKind::stopped,
              "the WebGPU device was lost, and its buffers and textures with it; make a new runtime to go on");
}

Owned<WGPUBuffer> Context::create_buffer(std::uint64_t size, WGPUBufferUsage usage) {
  if (size > limits.maxBufferSize) {
    bad_request("a buffer of {} bytes is too large: webgpu takes at most {}", size, limits.maxBufferSize);
  }
  Owned<WGPUBuffer> buffer;
  guarded("make a buffer", [&] {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = size};
    buffer.reset(api().DeviceCreateBuffer(device(), &descriptor));
    ++counters.allocations;
  });
  return buffer;
}

}  // namespace spry::device::webgpu
