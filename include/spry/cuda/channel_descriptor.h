// The channel format of each texel type, and the classes of texture and surface references.
#pragma once

#include "texture_types.h"

namespace spry_cuda {

/// A type that no texture can hold has no channels.
template <class Type>
struct Texel {
  using Channel = char;
  static constexpr int channels = 0;
  static constexpr cudaChannelFormatKind kind = cudaChannelFormatKindNone;
};

template <class Scalar, int Count, cudaChannelFormatKind Kind, class Floats>
struct TexelOf {
  using Channel = Scalar;
  using Normalised = Floats;
  static constexpr int channels = Count;
  static constexpr cudaChannelFormatKind kind = Kind;
};

#define SPRY_TEXEL(type, scalar, count, kind, floats) \
  template <>                                         \
  struct Texel<type> : TexelOf<scalar, count, cudaChannelFormatKind##kind, floats> {};
#define SPRY_TEXELS(name, scalar, kind)        \
  SPRY_TEXEL(scalar, scalar, 1, kind, float)   \
  SPRY_TEXEL(name##1, scalar, 1, kind, float1) \
  SPRY_TEXEL(name##2, scalar, 2, kind, float2) \
  SPRY_TEXEL(name##4, scalar, 4, kind, float4)
SPRY_TEXEL(char, char, 1, Signed, float)
SPRY_TEXELS(char, signed char, Signed)
SPRY_TEXELS(uchar, unsigned char, Unsigned)
SPRY_TEXELS(short, short, Signed)
SPRY_TEXELS(ushort, unsigned short, Unsigned)
SPRY_TEXELS(int, int, Signed)
SPRY_TEXELS(uint, unsigned int, Unsigned)
SPRY_TEXELS(float, float, Float)
#undef SPRY_TEXELS
#undef SPRY_TEXEL

inline cudaChannelFormatDesc channel_format(int channels, int bits, cudaChannelFormatKind kind) {
  return {channels > 0 ? bits : 0, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}

}  // namespace spry_cuda

template <class T>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  using Texel = spry_cuda::Texel<T>;
  return spry_cuda::channel_format(Texel::channels, 8 * sizeof(typename Texel::Channel), Texel::kind);
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() {
  return spry_cuda::channel_format(1, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return spry_cuda::channel_format(2, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return spry_cuda::channel_format(4, 16, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return cudaCreateChannelDescHalf1(); }

// These make clang give a variable of the class a copy on the device, and register it.
#ifdef __CUDACC__
#define SPRY_TEXTURE_CLASS __attribute__((device_builtin_texture_type))
#define SPRY_SURFACE_CLASS __attribute__((device_builtin_surface_type))
#else
#define SPRY_TEXTURE_CLASS
#define SPRY_SURFACE_CLASS
#endif

template <class T, int Type = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct SPRY_TEXTURE_CLASS texture : textureReference {
  __host__ texture(int norm = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                   cudaTextureAddressMode address = cudaAddressModeClamp,
                   cudaChannelFormatDesc desc = cudaCreateChannelDesc<T>())
      : textureReference{norm, filter, {address, address, address}, desc, 0, 0, {}} {}
};

template <class T, int Type = cudaSurfaceType1D>
struct SPRY_SURFACE_CLASS surface : surfaceReference {
  __host__ surface(cudaChannelFormatDesc desc = cudaCreateChannelDesc<T>()) : surfaceReference{desc, {}} {}
};
