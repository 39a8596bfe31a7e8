// The one device: its properties, settings and reset.
#include "cuda/device.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <string_view>

namespace spry::cuda {
namespace {

int processors() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

/// The limits of compute capability 6.1, the last whose warps run in step. Clocks and widths are nominal.
cudaDeviceProp describe(const DeviceInfo& info) {
  constexpr int texels = 1 << 16;
  constexpr int deep = 1 << 14;
  constexpr int layers = 2048;
  const std::size_t most_shared = std::min<std::size_t>(info.limits.shared_memory_bytes, 227 << 10);
  cudaDeviceProp device{
      .major = 6,
      .minor = 1,
      .clockRate = 1'000'000,
      .multiProcessorCount = processors(),
      .warpSize = 32,
      .maxThreadsPerBlock = 1024,
      .maxThreadsDim = {1024, 1024, 64},
      .maxGridSize = {INT_MAX, 65535, 65535},
      .maxThreadsPerMultiProcessor = 2048,
      .maxBlocksPerMultiProcessor = 32,
      .regsPerBlock = 65536,
      .regsPerMultiprocessor = 65536,
      .totalGlobalMem = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE),
      .totalConstMem = 64 << 10,
      .memPitch = INT_MAX,
      .sharedMemPerBlock = default_shared_bytes,
      .sharedMemPerBlockOptin = most_shared,
      .sharedMemPerMultiprocessor = most_shared,
      .memoryClockRate = 1'600'000,
      .memoryBusWidth = 128,
      .l2CacheSize = 1 << 20,
      .textureAlignment = alignment,
      .texturePitchAlignment = 32,
      .surfaceAlignment = alignment,
      .maxTexture1D = 2 * texels,
      .maxTexture1DLinear = 1 << 28,
      .maxTexture1DLayered = {texels, layers},
      .maxTexture2D = {2 * texels, texels},
      .maxTexture2DLinear = {2 * texels, texels, 1 << 21},
      .maxTexture2DLayered = {texels, texels, layers},
      .maxTexture3D = {deep, deep, deep},
      .maxTextureCubemap = texels,
      .maxTextureCubemapLayered = {texels, layers},
      .maxSurface1D = 2 * texels,
      .maxSurface2D = {2 * texels, texels},
      .maxSurface3D = {deep, deep, deep},
      .maxSurface1DLayered = {texels, layers},
      .maxSurface2DLayered = {texels, texels, layers},
      .deviceOverlap = 1,  // Programs that use streams give up without these.
      .asyncEngineCount = 1,
      .concurrentKernels = 1,
      .canMapHostMemory = 1,
      .unifiedAddressing = 1,
      .managedMemory = 1,
      .concurrentManagedAccess = 1,
      .directManagedMemAccessFromHost = 1,
      .hostNativeAtomicSupported = 1,
      .globalL1CacheSupported = 1,
      .localL1CacheSupported = 1,
      .singleToDoublePrecisionPerfRatio = 2,
  };
  ("spry on " + info.name).copy(device.name, sizeof device.name - 1);
  return device;
}

void check_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

template <class T>
cudaError_t answer(T* result, T value) {
  return call_regardless([&](Context&) { pointee(result) = value; });
}

}  // namespace

const cudaDeviceProp& device_properties(Context& context) {
  static const cudaDeviceProp properties = describe(context.runtime().device());
  return properties;
}

}  // namespace spry::cuda

using namespace spry::cuda;

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaSetDevice(int device) {
  return call_regardless([&](Context&) { check_device(device); });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return call_regardless([&](Context&) {
    require(count == 0 || (count > 0 && devices != nullptr));
    std::for_each_n(devices, count, check_device);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return call_regardless([&](Context&) {
    check_device(device);
    require(text != nullptr && size > 0);
    text[std::string_view("0000:00:00.0").copy(text, size - 1)] = '\0';
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call_regardless([&](Context& context) {
    check_device(device);
    pointee(properties) = device_properties(context);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call_regardless([&](Context& context) {
    check_device(device);
    const cudaDeviceProp& properties = device_properties(context);
    const std::map<cudaDeviceAttr, int> values{
#define SPRY_CUDA_ATTRIBUTE(name, number, field) {name, static_cast<int>(properties.field)},
#include "spry_cuda/attributes.inc"
#undef SPRY_CUDA_ATTRIBUTE
    };
    require(values.contains(attribute));
    pointee(value) = values.at(attribute);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& context) { context.flags = flags; });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& context) { pointee(flags) = context.flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Context& context) {
    require(context.limits.contains(limit), cudaErrorUnsupportedLimit);
    require(limit != cudaLimitMallocHeapSize || context.heap == nullptr);
    context.limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& context) {
    require(context.limits.contains(limit), cudaErrorUnsupportedLimit);
    pointee(value) = context.limits[limit];
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) {
  return call([&](Context& context) { context.cache = config; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return call([&](Context& context) { pointee(config) = context.cache; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return call([&](Context& context) { context.banks = config; });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return call([&](Context& context) { pointee(config) = context.banks; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return call([&](Context&) {
    check_device(device);
    check_device(peer);
    pointee(can_access) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) { return cudaDeviceDisablePeerAccess(peer); }

cudaError_t cudaDeviceDisablePeerAccess(int) {
  return call([](Context&) { fail(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& context) { context.synchronise(); });
}

cudaError_t cudaDeviceReset() {
  return call_regardless([](Context& context) { context.reset(); });
}

// As in CUDA when no profiler is attached.
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) { return cudaDeviceSetCacheConfig(config); }
