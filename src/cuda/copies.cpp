// Copies and fills of linear memory, arrays and symbols. All of them come down to rows of a box.
#include <algorithm>
#include <cstring>

#include "cuda/context.hpp"
#include "cuda/textures.hpp"

using namespace spry::cuda;

namespace {

using Body = std::function<void(Context&)>;

/// Where a box starts, and the bytes from one row or slice to the next.
struct Place {
  const void* start = nullptr;
  std::size_t row_bytes = 0;
  std::size_t slice_bytes = 0;
};

/// A box in memory, whose width counts bytes.
class Box {
 public:
  Box(Context& context, const Place& place, const cudaExtent& size, bool on_device) : place_(place) {
    require(size.height == 1 || size.width <= place.row_bytes, cudaErrorInvalidPitchValue);
    const std::size_t rows = product(size.height - 1, place.row_bytes);
    const std::size_t slices = product(size.depth - 1, place.slice_bytes);
    require(std::max({rows, slices, size.width}) < SIZE_MAX / 3);
    require(size.depth == 1 || rows + size.width <= place.slice_bytes);
    all_ = context.allocations.locate(place.start, slices + rows + size.width, on_device);
  }

  [[nodiscard]] Allocations::Bytes row(std::size_t y, std::size_t z, std::size_t width) const {
    const std::size_t offset = z * place_.slice_bytes + y * place_.row_bytes;
    if (!all_.memory) return {all_.start + offset};
    return {all_.start + offset, all_.memory->range(offset, width)};
  }

 private:
  Place place_;
  Allocations::Bytes all_;
};

bool is_empty(const cudaExtent& size) { return size.width == 0 || size.height == 0 || size.depth == 0; }

void check_kind(cudaMemcpyKind kind) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

bool goes_to_device(cudaMemcpyKind kind) { return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice; }
bool leaves_device(cudaMemcpyKind kind) { return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice; }

void check_to_device(cudaMemcpyKind kind) {
  require(goes_to_device(kind) || kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

void check_from_device(cudaMemcpyKind kind) {
  require(leaves_device(kind) || kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

/// Through the runtime, so that the checker knows which bytes have been written.
void copy_row(const Allocations::Bytes& to, const Allocations::Bytes& from, std::size_t size) {
  if (to.memory && from.memory) {
    to.memory->copy_from(*from.memory);
  } else if (to.memory) {
    to.memory->write_bytes(0, std::span(from.start, size));
  } else if (from.memory) {
    from.memory->read_bytes(0, std::span(to.start, size));
  } else {
    std::memmove(to.start, from.start, size);
  }
}

void copy(Context& context, const Place& to, const Place& from, const cudaExtent& size, cudaMemcpyKind kind) {
  check_kind(kind);
  if (is_empty(size)) return;
  context.registry.load_managed_variables(context);
  const Box target(context, to, size, goes_to_device(kind));
  const Box source(context, from, size, leaves_device(kind));
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) {
      copy_row(target.row(y, z, size.width), source.row(y, z, size.width), size.width);
    }
  }
  context.runtime().wait();
}

void fill(Context& context, const Place& place, const cudaExtent& size, int value) {
  if (is_empty(size)) return;
  context.registry.load_managed_variables(context);
  const Box target(context, place, size, true);
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) {
      const Allocations::Bytes row = target.row(y, z, size.width);
      if (row.memory) {
        row.memory->fill(static_cast<std::byte>(value));
      } else {
        std::memset(row.start, value, size.width);
      }
    }
  }
  context.runtime().wait();
}

const void* advanced(const void* address, std::size_t bytes) {
  return address == nullptr ? nullptr : static_cast<const std::byte*>(address) + bytes;
}

Place in_rows(const void* start, std::size_t pitch, std::size_t width) {
  require(width <= pitch, cudaErrorInvalidPitchValue);
  return {start, pitch};
}

Place in_pitched(const cudaPitchedPtr& pitched, const cudaPos& at) {
  const std::size_t slice = product(pitched.pitch, pitched.ysize);
  return {advanced(pitched.ptr, at.z * slice + at.y * pitched.pitch + at.x), pitched.pitch, slice};
}

/// `at.x` and the width count bytes.
Place in_array(Context& context, cudaArray_const_t array, const cudaPos& at, const cudaExtent& size) {
  const Texels texels = texels_of(context.arrays.at(array));
  const auto fits = [](std::size_t start, std::size_t length, std::size_t all) {
    return length <= all && start <= all - length;
  };
  require(fits(at.x, size.width, texels.row_bytes) && fits(at.y, size.height, texels.size.height) &&
          fits(at.z, size.depth, texels.size.depth));
  return in_pitched({texels.start, texels.row_bytes, texels.size.width, texels.size.height}, at);
}

/// For a run of bytes, which goes on into the next rows.
Place along_array(Context& context, cudaArray_const_t array, std::size_t x, std::size_t y) {
  return in_array(context, array, {x, y, 0}, {1, 1, 1});
}

Place in_symbol(Context& context, const void* symbol, std::size_t offset, std::size_t size) {
  const Variable& variable = context.registry.variable(context, symbol);
  require(size <= variable.size && offset <= variable.size - size);
  return {advanced(reinterpret_cast<void*>(variable.memory->address()), offset)};
}

void copy_3d(Context& context, const cudaMemcpy3DParms& job) {
  require((job.srcArray == nullptr) != (job.srcPtr.ptr == nullptr));
  require((job.dstArray == nullptr) != (job.dstPtr.ptr == nullptr));
  // With an array on either side, the width counts its texels.
  const cudaArray* array = job.srcArray != nullptr ? job.srcArray : job.dstArray;
  const std::size_t unit = array != nullptr ? texel_bytes(context.arrays.at(array).format) : 1;
  const cudaExtent size{product(job.extent.width, unit), job.extent.height, job.extent.depth};
  const auto place = [&](cudaArray_const_t its_array, const cudaPitchedPtr& pitched, const cudaPos& at) {
    if (its_array == nullptr) return in_pitched(pitched, at);
    require(texel_bytes(context.arrays.at(its_array).format) == unit);
    return in_array(context, its_array, {product(at.x, unit), at.y, at.z}, size);
  };
  copy(context, place(job.dstArray, job.dstPtr, job.dstPos), place(job.srcArray, job.srcPtr, job.srcPos), size,
       job.kind);
}

cudaError_t in_stream(cudaStream_t stream, const Body& body) {
  return call([&](Context& context) {
    context.check_stream(stream);
    body(context);
  });
}

/// A call's blocking form, made from its asynchronous one.
template <class... Parameters, class... Arguments>
cudaError_t blocking(cudaError_t (*asynchronous)(Parameters...), Arguments... arguments) {
  const cudaError_t error = cudaDeviceSynchronize();
  return error != cudaSuccess ? error : asynchronous(arguments..., nullptr);
}

}  // namespace

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) { copy(context, {to}, {from}, {size, 1, 1}, kind); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    require(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
    copy(context, {to}, {from}, {size, 1, 1}, cudaMemcpyDeviceToDevice);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    copy(context, in_rows(to, to_pitch, width), in_rows(from, from_pitch, width), {width, height, 1}, kind);
  });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* job, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) { copy_3d(context, pointee(job)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    const Place to = in_symbol(context, symbol, offset, size);
    check_to_device(kind);
    copy(context, to, {from}, {size, 1, 1}, kind);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    const Place from = in_symbol(context, symbol, offset, size);
    check_from_device(kind);
    copy(context, {to}, from, {size, 1, 1}, kind);
  });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    check_to_device(kind);
    copy(context, along_array(context, to, x, y), {from}, {size, 1, 1}, kind);
  });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    check_from_device(kind);
    copy(context, {to}, along_array(context, from, x, y), {size, 1, 1}, kind);
  });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t size, cudaMemcpyKind kind) {
  return call([&](Context& context) {
    check_to_device(kind);
    check_from_device(kind);
    copy(context, along_array(context, to, to_x, to_y), along_array(context, from, from_x, from_y), {size, 1, 1}, kind);
  });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return call([&](Context& context) {
    check_to_device(kind);
    check_from_device(kind);
    const cudaExtent size{width, height, 1};
    copy(context, in_array(context, to, {to_x, to_y, 0}, size), in_array(context, from, {from_x, from_y, 0}, size),
         size, kind);
  });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    check_to_device(kind);
    const cudaExtent size{width, height, 1};
    copy(context, in_array(context, to, {x, y, 0}, size), in_rows(from, pitch, width), size, kind);
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) {
    check_from_device(kind);
    const cudaExtent size{width, height, 1};
    copy(context, in_rows(to, pitch, width), in_array(context, from, {x, y, 0}, size), size, kind);
  });
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t size, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) { fill(context, {start}, {size, 1, 1}, value); });
}

cudaError_t cudaMemset2DAsync(void* start, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) { fill(context, {start, pitch}, {width, height, 1}, value); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr pitched, int value, cudaExtent size, cudaStream_t stream) {
  return in_stream(stream, [&](Context& context) { fill(context, in_pitched(pitched, {}), size, value); });
}

cudaError_t cudaMemset(void* start, int value, size_t size) { return cudaMemsetAsync(start, value, size); }

cudaError_t cudaMemset2D(void* start, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(start, pitch, value, width, height);
}

cudaError_t cudaMemset3D(cudaPitchedPtr pitched, int value, cudaExtent size) {
  return cudaMemset3DAsync(pitched, value, size);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyAsync, to, from, size, kind);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return blocking(cudaMemcpyPeerAsync, to, to_device, from, from_device, size);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return blocking(cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* job) { return blocking(cudaMemcpy3DAsync, job); }

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyToSymbolAsync, symbol, from, size, offset, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyFromSymbolAsync, to, symbol, size, offset, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyToArrayAsync, to, x, y, from, size, kind);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                cudaMemcpyKind kind) {
  return blocking(cudaMemcpyFromArrayAsync, to, from, x, y, size, kind);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return blocking(cudaMemcpy2DToArrayAsync, to, x, y, from, pitch, width, height, kind);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return blocking(cudaMemcpy2DFromArrayAsync, to, pitch, from, x, y, width, height, kind);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Context& context) {
    pointee(address) = reinterpret_cast<void*>(context.registry.variable(context, symbol).memory->address());
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Context& context) { pointee(size) = context.registry.variable(context, symbol).size; });
}
