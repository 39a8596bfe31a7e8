// Texture reads. A texture's format and sampler are known only at run time, so this code reads and filters it.
#pragma once

#ifdef __CUDACC__
#include "channel_descriptor.h"
#include "device_functions.h"

namespace spry_cuda {

/// An integer texel that is read as a float is scaled to [0, 1] or [-1, 1].
template <class Channel, class Stored>
__device__ SPRY_INLINE Channel convert_channel(Stored stored) {
  if constexpr (__is_same(Stored, unsigned int) && sizeof(Channel) == 4) {
    return __builtin_bit_cast(Channel, stored);
  } else if constexpr (__is_same(Channel, float) && !__is_same(Stored, _Float16)) {
    constexpr float largest = (1 << (8 * sizeof(Stored) - (Stored(-1) < 0))) - 1;
    return fmaxf(stored / largest, -1);
  } else {
    return stored;
  }
}

template <class T>
struct Channels {
  using Channel = typename Texel<T>::Channel;
  static constexpr int count = Texel<T>::channels;
  static_assert(count != 0, "a texture holds 1, 2 or 4 floats or integers of up to 32 bits");

  Channel values[count];

  template <class Stored>
  __device__ SPRY_INLINE void read_as(const spryTextureState& state, const char* texel) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      values[i] = i == 0 || i < state.channels ? convert_channel<Channel>(((const Stored*)texel)[i]) : 0;
    }
  }

  /// Outside the texture, the border.
  __device__ SPRY_INLINE void read(const spryTextureState& state, int x, int y, int z) {
    const bool is_inside =
        (unsigned int)x < state.size[0] && (unsigned int)y < state.size[1] && (unsigned int)z < state.size[2];
    const char* const texel = state.texels + z * state.slice_bytes + y * state.row_bytes + (long)x * state.texel_bytes;
    if (!is_inside) {
#pragma unroll
      for (int i = 0; i < count; ++i) values[i] = state.border[i];
    } else if (state.channel_type == spry_raw32) {
      read_as<unsigned int>(state, texel);
    } else if (state.channel_type == spry_unsigned8) {
      read_as<unsigned char>(state, texel);
    } else if (state.channel_type == spry_signed8) {
      read_as<signed char>(state, texel);
    } else if (state.channel_type == spry_signed16) {
      read_as<short>(state, texel);
    } else if (state.channel_type == spry_half && __is_same(Channel, float)) {
      read_as<_Float16>(state, texel);
    } else {
      read_as<unsigned short>(state, texel);
    }
  }

  __device__ SPRY_INLINE T texel() const { return __builtin_bit_cast(T, values); }
};

/// The texels on either side of a coordinate, and the second one's weight.
struct Neighbours {
  int first, second;
  float weight;
};

SPRY_DEVICE Neighbours find_neighbours(const spryTextureState& state, int axis, float coordinate, bool is_linear) {
  const int size = state.size[axis], mode = state.address_modes[axis];
  if (mode == cudaAddressModeWrap) coordinate -= floorf(coordinate);
  if (mode == cudaAddressModeMirror) coordinate = fabsf(coordinate - 2 * rintf(coordinate / 2));
  if (state.is_normalised) coordinate *= size;
  coordinate = fminf(fmaxf(is_linear ? coordinate - 0.5F : coordinate, -2), size + 1);
  const float whole = floorf(coordinate);
  // CUDA's weights have 8 bits of fraction.
  Neighbours result{(int)whole, (int)whole + 1, rintf((coordinate - whole) * 256) / 256};
  if (mode == cudaAddressModeWrap && is_linear) {
    if (result.first < 0) result.first = size - 1;
    if (result.second >= size) result.second = 0;
  } else if (mode != cudaAddressModeBorder) {
    result.first = min(max(result.first, 0), size - 1);
    result.second = min(max(result.second, 0), size - 1);
  }
  return result;
}

template <class T, int Axes>
__device__ SPRY_INLINE T sample(const spryTextureState& state, float x, float y, float z, int layer = 0) {
  constexpr bool can_filter = __is_same(typename Texel<T>::Channel, float);
  const bool is_linear = can_filter && state.is_linear;
  const Neighbours across = find_neighbours(state, 0, x, is_linear);
  const Neighbours down = Axes > 1 ? find_neighbours(state, 1, y, is_linear) : Neighbours{};
  const Neighbours deep =
      Axes > 2 ? find_neighbours(state, 2, z, is_linear) : Neighbours{min(max(layer, 0), state.size[2] - 1), 0, 0};
  Channels<T> sum{};
#pragma nounroll
  for (int corner = 0; corner < (is_linear ? 1 << Axes : 1); ++corner) {
    const bool right = corner & 1, below = Axes > 1 && corner & 2, behind = Axes > 2 && corner & 4;
    Channels<T> one;
    one.read(state, right ? across.second : across.first, below ? down.second : down.first,
             behind ? deep.second : deep.first);
    const float weight = (right ? across.weight : 1 - across.weight) * (below ? down.weight : 1 - down.weight) *
                         (behind ? deep.weight : 1 - deep.weight);
#pragma unroll
    for (int i = 0; i < Channels<T>::count; ++i) {
      if (!is_linear) {
        sum.values[i] = one.values[i];
      } else if (weight != 0) {
        sum.values[i] += weight * one.values[i];
      }
    }
  }
  return sum.texel();
}

template <class T>
__device__ SPRY_INLINE T fetch(const spryTextureState& state, int index) {
  Channels<T> one;
  one.read(state, index, 0, 0);
  return one.texel();
}

/// The faces are +x, -x, +y, -y, +z and -z. Filtering stays within a face.
template <class T>
__device__ SPRY_INLINE T sample_cube(const spryTextureState& state, float x, float y, float z, int layer = 0) {
  const int axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
  const float major = axis == 0 ? x : axis == 1 ? y : z, sign = major < 0 ? -1 : 1;
  const float across = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, down = axis == 1 ? sign * z : -y;
  return sample<T, 2>(state, (across / fabsf(major) + 1) / 2, (down / fabsf(major) + 1) / 2, 0,
                      6 * layer + 2 * axis + (major < 0));
}

template <class T, cudaTextureReadMode Mode>
struct Fetched {
  using Type = T;
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat> {
  using Type = typename Texel<T>::Normalised;
};

}  // namespace spry_cuda

// Each has a form for a reference, and two for an object: one returns the texel, and the other stores it.
#define SPRY_TEXTURE_READ(name, type, call, ...)                                        \
  template <class Stored, cudaTextureReadMode Mode>                                     \
  __device__ SPRY_INLINE typename spry_cuda::Fetched<Stored, Mode>::Type name(          \
      const texture<Stored, cudaTextureType##type, Mode>& reference, __VA_ARGS__) {     \
    using T = typename spry_cuda::Fetched<Stored, Mode>::Type;                          \
    const spryTextureState& state = reference.__state;                                  \
    return call;                                                                        \
  }                                                                                     \
  template <class T>                                                                    \
  __device__ SPRY_INLINE T name(cudaTextureObject_t object, __VA_ARGS__) {              \
    const spryTextureState& state = *(const spryTextureState*)object;                   \
    return call;                                                                        \
  }                                                                                     \
  template <class T>                                                                    \
  __device__ SPRY_INLINE void name(T* texel, cudaTextureObject_t object, __VA_ARGS__) { \
    const spryTextureState& state = *(const spryTextureState*)object;                   \
    *texel = call;                                                                      \
  }
SPRY_TEXTURE_READ(tex1Dfetch, 1D, spry_cuda::fetch<T>(state, x), int x)
SPRY_TEXTURE_READ(tex1D, 1D, (spry_cuda::sample<T, 1>(state, x, 0, 0)), float x)
SPRY_TEXTURE_READ(tex2D, 2D, (spry_cuda::sample<T, 2>(state, x, y, 0)), float x, float y)
SPRY_TEXTURE_READ(tex3D, 3D, (spry_cuda::sample<T, 3>(state, x, y, z)), float x, float y, float z)
SPRY_TEXTURE_READ(tex1DLayered, 1DLayered, (spry_cuda::sample<T, 1>(state, x, 0, 0, layer)), float x, int layer)
SPRY_TEXTURE_READ(tex2DLayered, 2DLayered, (spry_cuda::sample<T, 2>(state, x, y, 0, layer)), float x, float y,
                  int layer)
SPRY_TEXTURE_READ(texCubemap, Cubemap, spry_cuda::sample_cube<T>(state, x, y, z), float x, float y, float z)
SPRY_TEXTURE_READ(texCubemapLayered, CubemapLayered, spry_cuda::sample_cube<T>(state, x, y, z, layer), float x, float y,
                  float z, int layer)
#undef SPRY_TEXTURE_READ
#endif
