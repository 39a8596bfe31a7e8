// Surface reads and writes. Their x counts bytes.
#pragma once

#ifdef __CUDACC__
#include "channel_descriptor.h"
#include "math_functions.h"
#include "spry_cuda/c_library.h"

namespace spry_cuda {

/// A reference or an object.
struct Surface {
  const spryTextureState& state;

  __device__ SPRY_INLINE Surface(const surfaceReference& reference) : state(reference.__state) {}
  __device__ SPRY_INLINE Surface(cudaSurfaceObject_t object) : state(*(const spryTextureState*)object) {}

  /// Moves the place inside where the mode says so, and tells whether it is inside.
  template <class T>
  __device__ SPRY_INLINE bool holds(int& x, int& y, int& z, cudaSurfaceBoundaryMode mode) const {
    const int last_x = state.size[0] * state.texel_bytes - (int)sizeof(T);
    if (mode == cudaBoundaryModeClamp) {
      x = min(max(x, 0), last_x), y = min(max(y, 0), state.size[1] - 1), z = min(max(z, 0), state.size[2] - 1);
    }
    const bool is_inside = x >= 0 && x <= last_x && (unsigned int)y < state.size[1] && (unsigned int)z < state.size[2];
    if (!is_inside && mode == cudaBoundaryModeTrap) fail(cudaErrorIllegalAddress);
    return is_inside;
  }

  template <class T>
  __device__ SPRY_INLINE T& at(int x, int y, int z) const {
    return *(T*)(state.texels + z * state.slice_bytes + y * state.row_bytes + x);
  }

  template <class T>
  __device__ SPRY_INLINE T read(int x, int y, int z, cudaSurfaceBoundaryMode mode) const {
    T value{};
    if (holds<T>(x, y, z, mode)) value = at<T>(x, y, z);
    return value;
  }

  template <class T>
  __device__ SPRY_INLINE void write(T value, int x, int y, int z, cudaSurfaceBoundaryMode mode) const {
    if (holds<T>(x, y, z, mode)) at<T>(x, y, z) = value;
  }
};

}  // namespace spry_cuda

#define SPRY_SURFACE_ACCESS(name, row, slice, ...)                                               \
  template <class T>                                                                             \
  __device__ SPRY_INLINE T name##read(spry_cuda::Surface from, __VA_ARGS__,                      \
                                      cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {     \
    return from.read<T>(x, row, slice, mode);                                                    \
  }                                                                                              \
  template <class T>                                                                             \
  __device__ SPRY_INLINE void name##read(T* value, spry_cuda::Surface from, __VA_ARGS__,         \
                                         cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {  \
    *value = from.read<T>(x, row, slice, mode);                                                  \
  }                                                                                              \
  template <class T>                                                                             \
  __device__ SPRY_INLINE void name##write(T value, spry_cuda::Surface to, __VA_ARGS__,           \
                                          cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) { \
    to.write(value, x, row, slice, mode);                                                        \
  }
SPRY_SURFACE_ACCESS(surf1D, 0, 0, int x)
SPRY_SURFACE_ACCESS(surf2D, y, 0, int x, int y)
SPRY_SURFACE_ACCESS(surf3D, y, z, int x, int y, int z)
SPRY_SURFACE_ACCESS(surf1DLayered, 0, layer, int x, int layer)
SPRY_SURFACE_ACCESS(surf2DLayered, y, layer, int x, int y, int layer)
#undef SPRY_SURFACE_ACCESS
#endif
