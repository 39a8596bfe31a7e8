// `float4` and its kin, with CUDA's sizes and alignments, and `dim3`.
#pragma once
#define __VECTOR_TYPES_H__

#include "host_defines.h"

/// Calls `row(prefix, scalar)` for each family of vectors.
#define SPRY_VECTOR_FAMILIES(row)                                                                              \
  row(char, signed char) row(uchar, unsigned char) row(short, short) row(ushort, unsigned short) row(int, int) \
      row(uint, unsigned int) row(long, long) row(ulong, unsigned long) row(longlong, long long)               \
          row(ulonglong, unsigned long long) row(float, float) row(double, double)

#define SPRY_VECTOR_TYPES(name, scalar)                                                                 \
  typedef struct name##1 { scalar x; }                                                                  \
  name##1;                                                                                              \
  typedef struct __align__(2 * sizeof(scalar)) name##2 { scalar x, y; }                                 \
  name##2;                                                                                              \
  typedef struct name##3 { scalar x, y, z; }                                                            \
  name##3;                                                                                              \
  typedef struct __align__(sizeof(scalar) < 4 ? 4 * sizeof(scalar) : 16) name##4 { scalar x, y, z, w; } \
  name##4;
SPRY_VECTOR_FAMILIES(SPRY_VECTOR_TYPES)
#undef SPRY_VECTOR_TYPES

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1)
      : x(vx), y(vy), z(vz) {}
  __host__ __device__ constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
