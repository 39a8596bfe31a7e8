// CUDA's qualifiers. Outside `spry cc` they mean nothing, so shared headers compile as plain C or C++.
#pragma once

#ifdef __CUDACC__
#define __CUDACC_VER_MAJOR__ 10
#define __CUDACC_VER_MINOR__ 2
#define __CUDACC_VER_BUILD__ 0
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#ifdef SPRY_KERNELS_AS_FUNCTIONS
// In its pass for the device, clang gives a kernel a type that fits no function pointer, unless it has a calling
// convention that the target ignores. `spry cc` then knows it by its section.
#define __global__ __attribute__((global, stdcall, section("spry_kernel")))
#else
#define __global__ __attribute__((global))
#endif
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// clang has no managed variables for CUDA. `spry cc` knows them by their section.
#define __managed__ __attribute__((device, section("spry_managed")))
// `spry cc` puts this in place of a shared variable whose constructor does something. As with nvcc, that is not run.
#define SPRY_UNCONSTRUCTED(name)                                                       \
  __shared__ __align__(alignof(name##__type)) char name##_bytes[sizeof(name##__type)]; \
  name##__type& name = *(name##__type*)name##_bytes;
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#endif

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __grid_constant__
#define CUDARTAPI
#define CUDART_CB

// Without debug information of its own, an inlined function is reported at its caller's line.
#ifdef __clang__
#define SPRY_INLINE __inline__ __attribute__((always_inline, nodebug))
#else
#define SPRY_INLINE __inline__
#endif

// Many programs define their own `min` or `atomicAdd(double*, double)`. Ours are templates, so that theirs win.
#define SPRY_DEVICE       \
  template <class = void> \
  __device__ SPRY_INLINE
#define SPRY_ANYWHERE     \
  template <class = void> \
  __host__ __device__ SPRY_INLINE

#ifdef __cplusplus
#define SPRY_DEFAULT(value) = value
#else
#define SPRY_DEFAULT(value)
#endif
