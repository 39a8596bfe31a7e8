// Complex numbers as two-element vectors.
#pragma once

#include <math.h>

#include "vector_types.h"

#define SPRY_COMPLEX(type, real, f)                                                                                   \
  typedef real##2 type;                                                                                               \
  static __host__ __device__ SPRY_INLINE type make_##type(real re, real im) {                                         \
    const type number = {re, im};                                                                                     \
    return number;                                                                                                    \
  }                                                                                                                   \
  static __host__ __device__ SPRY_INLINE real cuCreal##f(type a) { return a.x; }                                      \
  static __host__ __device__ SPRY_INLINE real cuCimag##f(type a) { return a.y; }                                      \
  static __host__ __device__ SPRY_INLINE real cuCabs##f(type a) { return hypot##f(a.x, a.y); }                        \
  static __host__ __device__ SPRY_INLINE type cuConj##f(type a) { return make_##type(a.x, -a.y); }                    \
  static __host__ __device__ SPRY_INLINE type cuCadd##f(type a, type b) { return make_##type(a.x + b.x, a.y + b.y); } \
  static __host__ __device__ SPRY_INLINE type cuCsub##f(type a, type b) { return make_##type(a.x - b.x, a.y - b.y); } \
  static __host__ __device__ SPRY_INLINE type cuCmul##f(type a, type b) {                                             \
    return make_##type(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                                 \
  }                                                                                                                   \
  static __host__ __device__ SPRY_INLINE type cuCfma##f(type a, type b, type c) {                                     \
    return cuCadd##f(cuCmul##f(a, b), c);                                                                             \
  }                                                                                                                   \
  static __host__ __device__ SPRY_INLINE type cuCdiv##f(type a, type b) {                                             \
    const real length = cuCabs##f(b); /* Its square could overflow. */                                                \
    return cuCmul##f(make_##type(a.x / length, a.y / length), make_##type(b.x / length, -b.y / length));              \
  }
SPRY_COMPLEX(cuFloatComplex, float, f)
SPRY_COMPLEX(cuDoubleComplex, double, )
#undef SPRY_COMPLEX

typedef cuFloatComplex cuComplex;

static __host__ __device__ SPRY_INLINE cuComplex make_cuComplex(float re, float im) {
  return make_cuFloatComplex(re, im);
}
static __host__ __device__ SPRY_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
  return make_cuDoubleComplex(a.x, a.y);
}
static __host__ __device__ SPRY_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return make_cuFloatComplex((float)a.x, (float)a.y);
}
