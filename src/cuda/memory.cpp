// Allocation: linear, pitched, managed and on the host, and arrays.
#include <algorithm>

#include "cuda/context.hpp"
#include "cuda/device.hpp"
#include "cuda/textures.hpp"

using namespace spry::cuda;

namespace {

cudaError_t allocate(void** result, std::size_t size, Use use) {
  return call([&](Context& context) {
    pointee(result) = nullptr;
    *result = context.allocate(size, use);
  });
}

/// Nothing for memory that CUDA does not know.
std::optional<Use> use_of(Context& context, const void* address) {
  context.registry.load_managed_variables(context);
  if (const Mirror* mirror = context.allocations.find_mirror(address)) return mirror->use;
  if (const Allocation* allocation = context.allocations.find(address)) return allocation->use;
  return std::nullopt;
}

void check_array_shape(const cudaDeviceProp& device, const cudaExtent& extent, unsigned flags) {
  const bool is_cube = (flags & cudaArrayCubemap) != 0;
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  const bool is_volume = extent.depth != 0 && !is_cube && !is_layered;
  const int* limits = is_volume ? device.maxTexture3D : device.maxTexture2D;
  require(flags < 2 * cudaArrayTextureGather && extent.width != 0 && extent.width <= std::size_t(limits[0]) &&
          extent.height <= std::size_t(limits[1]) && extent.depth <= std::size_t(device.maxTexture3D[2]));
  require(is_volume ? extent.height != 0 : !is_layered || extent.depth != 0);
  require(!is_cube || (extent.width == extent.height && (is_layered ? extent.depth % 6 == 0 : extent.depth == 6)));
}

}  // namespace

cudaError_t cudaMalloc(void** result, size_t size) { return allocate(result, size, Use::device); }
cudaError_t cudaMallocHost(void** result, size_t size) { return allocate(result, size, Use::host); }
cudaError_t cudaHostAlloc(void** result, size_t size, unsigned) { return allocate(result, size, Use::host); }

cudaError_t cudaMallocManaged(void** result, size_t size, unsigned flags) {
  const cudaError_t error =
      call([&](Context&) { require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost); });
  return error != cudaSuccess ? error : allocate(result, size, Use::managed);
}

cudaError_t cudaMallocAsync(void** result, size_t size, cudaStream_t stream) {
  const cudaError_t error = call([&](Context& context) { context.check_stream(stream); });
  return error != cudaSuccess ? error : cudaMalloc(result, size);
}

cudaError_t cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  return call([&](Context& context) {
    require(result != nullptr && pitch != nullptr);
    const std::size_t row = product(width / alignment + (width % alignment != 0), alignment, cudaErrorMemoryAllocation);
    *result = context.allocate(product(row, height, cudaErrorMemoryAllocation), Use::device);
    *pitch = row;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return call([&](Context&) {
    cudaPitchedPtr pitched{.xsize = extent.width, .ysize = extent.height};
    require(result != nullptr);
    const std::size_t rows = product(extent.height, extent.depth, cudaErrorMemoryAllocation);
    const cudaError_t error = cudaMallocPitch(&pitched.ptr, &pitched.pitch, extent.width, rows);
    require(error == cudaSuccess, error);
    *result = pitched;
  });
}

cudaError_t cudaFree(void* start) {
  return call([&](Context& context) {
    context.synchronise();
    const Allocation* allocation = context.allocations.find(start);
    const bool is_managed = allocation != nullptr && allocation->use == Use::managed;
    context.allocations.remove(start, is_managed ? Use::managed : Use::device);
  });
}

cudaError_t cudaFreeAsync(void* start, cudaStream_t stream) {
  const cudaError_t error = call([&](Context& context) { context.check_stream(stream); });
  return error != cudaSuccess ? error : cudaFree(start);
}

cudaError_t cudaFreeHost(void* start) {
  return call([&](Context& context) { context.allocations.remove(start, Use::host); });
}

cudaError_t cudaHostRegister(void* start, size_t size, unsigned) {
  return call([&](Context& context) {
    require(start != nullptr && size != 0 && context.allocations.find(start) == nullptr);
    require(context.allocations.add_mirror({static_cast<std::byte*>(start), size}),
            cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* start) {
  return call([&](Context& context) {
    require(use_of(context, start) == Use::host && context.allocations.remove_mirror(start),
            cudaErrorHostMemoryNotRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* host, unsigned flags) {
  return call([&](Context& context) {
    const std::optional<Use> use = use_of(context, host);
    require(flags == 0 && (use == Use::host || use == Use::managed));
    pointee(result) = context.allocations.device_address(context.runtime(), host);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&](Context& context) {
    void* const pointer = const_cast<void*>(address);
    const std::optional<Use> use = use_of(context, address);
    if (!use) {
      pointee(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, pointer};
    } else if (use == Use::host || use == Use::managed) {
      pointee(attributes) = {use == Use::host ? cudaMemoryTypeHost : cudaMemoryTypeManaged, 0,
                             context.allocations.device_address(context.runtime(), pointer), pointer};
    } else {
      pointee(attributes) = {cudaMemoryTypeDevice, 0, pointer, nullptr};
    }
    attributes->isManaged = int{use == Use::managed};
    attributes->memoryType = use == Use::managed ? cudaMemoryTypeDevice : attributes->type;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&](Context& context) {
    const std::size_t all = device_properties(context).totalGlobalMem;
    if (total != nullptr) *total = all;
    if (free != nullptr) *free = all - std::min(context.allocations.total_bytes(), all);
  });
}

cudaError_t cudaMemPrefetchAsync(const void* address, size_t size, int device, cudaStream_t stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    require(device == 0 || device == cudaCpuDeviceId, cudaErrorInvalidDevice);
    require(use_of(context, address) == Use::managed);
    context.allocations.locate(address, size, true);
  });
}

cudaError_t cudaMemAdvise(const void* address, size_t size, cudaMemoryAdvise, int device) {
  return cudaMemPrefetchAsync(address, size, device);
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* result, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return call([&](Context& context) {
    require(result != nullptr);
    check_array_shape(device_properties(context), extent, flags);
    cudaArray array{pointee(format), extent, flags};
    const Texels texels = texels_of(array);
    const std::size_t size = texels.row_bytes * texels.size.height * texels.size.depth;
    array.texels = static_cast<std::byte*>(context.allocate(size, Use::internal));
    *result = context.arrays.add(array);
  });
}

cudaError_t cudaMallocArray(cudaArray_t* result, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return cudaMalloc3DArray(result, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return call([&](Context& context) {
    if (array == nullptr) return;
    context.allocations.remove(context.arrays.at(array).texels, Use::internal);
    context.arrays.remove(array);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return call([&](Context& context) { pointee(format) = context.arrays.at(array).format; });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return call([&](Context& context) {
    const cudaArray& array = context.arrays.at(handle);
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}
