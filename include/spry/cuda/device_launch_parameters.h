// `threadIdx`, `blockIdx`, `blockDim`, `gridDim` and `warpSize`.
#pragma once

#include "vector_types.h"

#ifdef __CUDACC__
#include "spry_cuda/spirv.h"

// They are variables rather than macros, since host code gives its own variables these names.
#define SPRY_INDEX_VARIABLE(name, builtin)                                               \
  struct __spry_##name {                                                                 \
    __declspec(property(get = __x)) unsigned int x;                                      \
    __declspec(property(get = __y)) unsigned int y;                                      \
    __declspec(property(get = __z)) unsigned int z;                                      \
    static __device__ SPRY_INLINE unsigned int __x() { return builtin(0); }              \
    static __device__ SPRY_INLINE unsigned int __y() { return builtin(1); }              \
    static __device__ SPRY_INLINE unsigned int __z() { return builtin(2); }              \
    __device__ SPRY_INLINE operator uint3() const { return uint3{__x(), __y(), __z()}; } \
    __device__ SPRY_INLINE operator dim3() const { return dim3(__x(), __y(), __z()); }   \
  };                                                                                     \
  extern const __device__ __attribute__((weak)) __spry_##name name;
SPRY_INDEX_VARIABLE(threadIdx, __spirv_BuiltInLocalInvocationId)
SPRY_INDEX_VARIABLE(blockIdx, __spirv_BuiltInWorkgroupId)
SPRY_INDEX_VARIABLE(blockDim, __spirv_BuiltInWorkgroupSize)
SPRY_INDEX_VARIABLE(gridDim, __spirv_BuiltInNumWorkgroups)
#undef SPRY_INDEX_VARIABLE

constexpr int warpSize = 32;
#endif
