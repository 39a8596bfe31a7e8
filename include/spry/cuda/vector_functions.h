// `make_float4` and its kin.
#pragma once

#include "vector_types.h"

#define SPRY_VECTOR_MAKERS(name, scalar)                                                                  \
  static __host__ __device__ SPRY_INLINE name##1 make_##name##1(scalar x) {                               \
    const name##1 vector = {x};                                                                           \
    return vector;                                                                                        \
  }                                                                                                       \
  static __host__ __device__ SPRY_INLINE name##2 make_##name##2(scalar x, scalar y) {                     \
    const name##2 vector = {x, y};                                                                        \
    return vector;                                                                                        \
  }                                                                                                       \
  static __host__ __device__ SPRY_INLINE name##3 make_##name##3(scalar x, scalar y, scalar z) {           \
    const name##3 vector = {x, y, z};                                                                     \
    return vector;                                                                                        \
  }                                                                                                       \
  static __host__ __device__ SPRY_INLINE name##4 make_##name##4(scalar x, scalar y, scalar z, scalar w) { \
    const name##4 vector = {x, y, z, w};                                                                  \
    return vector;                                                                                        \
  }
SPRY_VECTOR_FAMILIES(SPRY_VECTOR_MAKERS)
#undef SPRY_VECTOR_MAKERS
