// Texture and surface references and objects. Each becomes a `spryTextureState` in device memory.
#include "cuda/textures.hpp"

#include <algorithm>
#include <span>

#include "cuda/device.hpp"

namespace spry::cuda {
namespace {

constexpr int byte_bits = 8;

int channels_of(const cudaChannelFormatDesc& format) { return format.w != 0 ? 4 : format.y != 0 ? 2 : 1; }

spryChannelType channel_type(const cudaChannelFormatDesc& format) {
  const bool is_signed = format.f == cudaChannelFormatKindSigned;
  if (format.x == 32) return spry_raw32;
  if (format.f == cudaChannelFormatKindFloat) return spry_half;
  if (format.x == 16) return is_signed ? spry_signed16 : spry_unsigned16;
  return is_signed ? spry_signed8 : spry_unsigned8;
}

void check_sampler(const cudaChannelFormatDesc& format, const cudaTextureDesc& sampler) {
  const bool is_float = format.f == cudaChannelFormatKindFloat;
  const bool reads_normalised = sampler.readMode == cudaReadModeNormalizedFloat;
  require(!reads_normalised || is_float || format.x < 32, cudaErrorInvalidNormSetting);
  require(sampler.filterMode == cudaFilterModePoint || is_float || reads_normalised, cudaErrorInvalidFilterSetting);
  require(sampler.sRGB == 0, cudaErrorNotSupported);
}

spryTextureState state_of(const Texels& texels, const cudaTextureDesc& sampler) {
  spryTextureState state{
      .texels = reinterpret_cast<char*>(texels.start),
      .row_bytes = texels.row_bytes,
      .slice_bytes = texels.row_bytes * texels.size.height,
      .size = {int(texels.size.width), int(texels.size.height), int(texels.size.depth)},
      .texel_bytes = int(texel_bytes(texels.format)),
      .channels = channels_of(texels.format),
      .channel_type = channel_type(texels.format),
      .is_linear = sampler.filterMode == cudaFilterModeLinear,
      .is_normalised = sampler.normalizedCoords != 0 || texels.is_cube,
  };
  // Wrapping and mirroring are for normalised coordinates alone.
  std::ranges::transform(sampler.addressMode, state.address_modes, [&](cudaTextureAddressMode mode) {
    return !texels.is_cube && (state.is_normalised || mode == cudaAddressModeBorder) ? mode : cudaAddressModeClamp;
  });
  if (std::ranges::count(state.address_modes, cudaAddressModeBorder) != 0) {
    std::ranges::copy(sampler.borderColor, state.border);
  }
  return state;
}

cudaTextureDesc sampler_of(const Reference& reference) {
  if (reference.is_surface) return {};
  const auto& host = *static_cast<const textureReference*>(reference.address);
  return {.addressMode = {host.addressMode[0], host.addressMode[1], host.addressMode[2]},
          .filterMode = host.filterMode,
          .readMode = reference.reads_normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
          .sRGB = host.sRGB,
          .normalizedCoords = host.normalized};
}

/// Starts at the aligned address below, as a GPU's does, so that programs which apply the offset read the same.
/// A size past the allocation's end is cut there.
Texels aligned_texels(Context& context, const void* address, const cudaChannelFormatDesc& format, std::size_t size) {
  const std::size_t texel = texel_bytes(format);
  const Allocation* allocation = context.allocations.find(address);
  require(allocation != nullptr);
  const std::size_t inside = reinterpret_cast<std::uintptr_t>(address) - allocation->start;
  const std::size_t offset = inside % alignment;
  const std::size_t bytes = offset + std::min(size, allocation->memory.size() - inside);
  const std::size_t width = std::min<std::size_t>(bytes / texel, device_properties(context).maxTexture1DLinear);
  return {static_cast<std::byte*>(const_cast<void*>(address)) - offset, format, {width, 1, 1}, bytes, offset};
}

Texels pitched_texels(Context& context, const void* address, const cudaChannelFormatDesc& format, std::size_t width,
                      std::size_t height, std::size_t pitch) {
  const int* limits = device_properties(context).maxTexture2DLinear;
  const std::size_t row = product(width, texel_bytes(format));
  require(width - 1 < std::size_t(limits[0]) && height - 1 < std::size_t(limits[1]));
  require(row <= pitch && pitch <= std::size_t(limits[2]));
  context.allocations.locate(address, (height - 1) * pitch + row, true);
  return {static_cast<std::byte*>(const_cast<void*>(address)), format, {width, height, 1}, pitch};
}

Texels array_texels(Context& context, cudaArray_const_t array, const cudaChannelFormatDesc& format) {
  Texels texels = texels_of(context.arrays.at(array));
  require(texel_bytes(format) == texel_bytes(texels.format), cudaErrorInvalidChannelDescriptor);
  texels.format = format;
  return texels;
}

Texels resource_texels(Context& context, const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) return texels_of(context.arrays.at(resource.res.array.array));
  if (resource.resType == cudaResourceTypePitch2D) {
    const auto& rows = resource.res.pitch2D;
    return pitched_texels(context, rows.devPtr, rows.desc, rows.width, rows.height, rows.pitchInBytes);
  }
  require(resource.resType == cudaResourceTypeLinear);
  const auto& linear = resource.res.linear;
  const Texels texels = aligned_texels(context, linear.devPtr, linear.desc, linear.sizeInBytes);
  require(texels.offset == 0);
  return texels;
}

Reference& texture_reference(Context& context, const void* key) {
  Reference* reference = context.registry.reference(key, false);
  require(reference != nullptr, cudaErrorInvalidTexture);
  return *reference;
}

const cudaChannelFormatDesc& given_format(const cudaChannelFormatDesc* format) {
  require(format != nullptr, cudaErrorInvalidChannelDescriptor);
  return *format;
}

unsigned long long make_object(Context& context, const spryTextureState& state) {
  void* const object = context.allocate(sizeof state, Use::texture_object);
  context.allocations.locate(object, sizeof state, true).memory->write_bytes(0, std::as_bytes(std::span(&state, 1)));
  return reinterpret_cast<std::uintptr_t>(object);
}

}  // namespace

std::size_t texel_bytes(const cudaChannelFormatDesc& format) {
  const int bits = format.x;
  const int channels = channels_of(format);
  const bool is_integer = format.f == cudaChannelFormatKindSigned || format.f == cudaChannelFormatKindUnsigned;
  const bool has_width = bits == 16 || bits == 32 || (bits == byte_bits && is_integer);
  const bool is_even =
      format.y == (channels > 1 ? bits : 0) && format.z == (channels > 2 ? bits : 0) && format.w == format.z;
  require(has_width && is_even && (is_integer || format.f == cudaChannelFormatKindFloat),
          cudaErrorInvalidChannelDescriptor);
  return channels * bits / byte_bits;
}

Texels texels_of(const cudaArray& array) {
  const cudaExtent& size = array.extent;
  return {.start = array.texels,
          .format = array.format,
          .size = {size.width, std::max<std::size_t>(size.height, 1), std::max<std::size_t>(size.depth, 1)},
          .row_bytes = size.width * texel_bytes(array.format),
          .is_cube = (array.flags & cudaArrayCubemap) != 0};
}

void send_references(Context& context, Unit& unit) {
  for (Reference& reference : unit.references) {
    if (!reference.memory) continue;
    const bool is_alive = reference.bound && context.allocations.find(reference.bound->start) != nullptr;
    const spryTextureState state = is_alive ? state_of(*reference.bound, sampler_of(reference)) : spryTextureState{};
    const std::size_t offset =
        reference.is_surface ? offsetof(surfaceReference, __state) : offsetof(textureReference, __state);
    reference.memory->write_bytes(0, std::span(static_cast<const std::byte*>(reference.address), offset));
    reference.memory->write_bytes(offset, std::as_bytes(std::span(&state, 1)));
  }
}

}  // namespace spry::cuda

using namespace spry::cuda;

cudaError_t cudaBindTexture(size_t* offset, const textureReference* key, const void* address,
                            const cudaChannelFormatDesc* format, size_t size) {
  return call([&](Context& context) {
    Reference& reference = texture_reference(context, key);
    const Texels texels = aligned_texels(context, address, given_format(format), size);
    require(offset != nullptr || texels.offset == 0);
    // Linear memory is never filtered.
    check_sampler(texels.format, {.readMode = sampler_of(reference).readMode});
    reference.bound = texels;
    if (offset != nullptr) *offset = texels.offset;
  });
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* key, const void* address,
                              const cudaChannelFormatDesc* format, size_t width, size_t height, size_t pitch) {
  return call([&](Context& context) {
    Reference& reference = texture_reference(context, key);
    const Texels texels = pitched_texels(context, address, given_format(format), width, height, pitch);
    check_sampler(texels.format, sampler_of(reference));
    reference.bound = texels;
    if (offset != nullptr) *offset = 0;
  });
}

cudaError_t cudaBindTextureToArray(const textureReference* key, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* format) {
  return call([&](Context& context) {
    Reference& reference = texture_reference(context, key);
    const Texels texels = array_texels(context, array, given_format(format));
    check_sampler(texels.format, sampler_of(reference));
    reference.bound = texels;
  });
}

cudaError_t cudaUnbindTexture(const textureReference* key) {
  return call([&](Context& context) { texture_reference(context, key).bound.reset(); });
}

cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const textureReference* key) {
  return call([&](Context& context) {
    const Reference& reference = texture_reference(context, key);
    require(reference.bound.has_value(), cudaErrorInvalidTextureBinding);
    pointee(offset) = reference.bound->offset;
  });
}

cudaError_t cudaGetTextureReference(const textureReference** result, const void* key) {
  return call([&](Context& context) {
    pointee(result) = static_cast<const textureReference*>(texture_reference(context, key).address);
  });
}

cudaError_t cudaBindSurfaceToArray(const surfaceReference* key, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* format) {
  return call([&](Context& context) {
    Reference* reference = context.registry.reference(key, true);
    require(reference != nullptr, cudaErrorInvalidSurface);
    reference->bound = array_texels(context, array, given_format(format));
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampler, const cudaResourceViewDesc* view) {
  return call([&](Context& context) {
    require(object != nullptr);
    require(view == nullptr, cudaErrorNotSupported);
    const Texels texels = resource_texels(context, pointee(resource));
    check_sampler(texels.format, pointee(sampler));
    *object = make_object(context, state_of(texels, *sampler));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  return call([&](Context& context) {
    require(object != nullptr && pointee(resource).resType == cudaResourceTypeArray);
    *object = make_object(context, state_of(resource_texels(context, *resource), {}));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return call(
      [&](Context& context) { context.allocations.remove(reinterpret_cast<void*>(object), Use::texture_object); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) { return cudaDestroyTextureObject(object); }
