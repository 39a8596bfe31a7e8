// The maths library of device code, mostly as OpenCL.std instructions.
#pragma once

#ifdef __CUDACC__
#include "spry_cuda/spirv.h"

// These come before <cmath>, whose `using ::sin` then takes them into `std`. Its overloads for float are constexpr,
// which clang lets device code call, and they reach the C names.
#define SPRY_LIBM extern "C" __device__ SPRY_INLINE

#define SPRY_UNARY_OF(name, real, suffix)  \
  SPRY_PURE real __spirv_ocl_##name(real); \
  SPRY_LIBM real name##suffix(real x) { return __spirv_ocl_##name(x); }
#define SPRY_BINARY_OF(name, real, suffix)       \
  SPRY_PURE real __spirv_ocl_##name(real, real); \
  SPRY_LIBM real name##suffix(real x, real y) { return __spirv_ocl_##name(x, y); }
#define SPRY_UNARY(name) SPRY_UNARY_OF(name, float, f) SPRY_UNARY_OF(name, double, )
#define SPRY_BINARY(name) SPRY_BINARY_OF(name, float, f) SPRY_BINARY_OF(name, double, )
// clang-format off
SPRY_UNARY(acos) SPRY_UNARY(acosh) SPRY_UNARY(asin) SPRY_UNARY(asinh) SPRY_UNARY(atan) SPRY_UNARY(atanh)
SPRY_UNARY(cbrt) SPRY_UNARY(ceil) SPRY_UNARY(cos) SPRY_UNARY(cosh) SPRY_UNARY(cospi) SPRY_UNARY(erf) SPRY_UNARY(erfc)
SPRY_UNARY(exp) SPRY_UNARY(exp10) SPRY_UNARY(exp2) SPRY_UNARY(expm1) SPRY_UNARY(fabs) SPRY_UNARY(floor)
SPRY_UNARY(lgamma) SPRY_UNARY(log) SPRY_UNARY(log10) SPRY_UNARY(log1p) SPRY_UNARY(log2) SPRY_UNARY(logb)
SPRY_UNARY(rint) SPRY_UNARY(round) SPRY_UNARY(rsqrt) SPRY_UNARY(sin) SPRY_UNARY(sinh) SPRY_UNARY(sinpi)
SPRY_UNARY(sqrt) SPRY_UNARY(tan) SPRY_UNARY(tanh) SPRY_UNARY(tgamma) SPRY_UNARY(trunc)
SPRY_BINARY(atan2) SPRY_BINARY(copysign) SPRY_BINARY(fdim) SPRY_BINARY(fmax) SPRY_BINARY(fmin) SPRY_BINARY(fmod)
SPRY_BINARY(hypot) SPRY_BINARY(nextafter) SPRY_BINARY(pow) SPRY_BINARY(remainder)
// clang-format on
#undef SPRY_UNARY
#undef SPRY_BINARY
#undef SPRY_UNARY_OF
#undef SPRY_BINARY_OF

#define SPRY_OTHER_LIBM(real, f)                                                                                 \
  SPRY_PURE real __spirv_ocl_fma(real, real, real);                                                              \
  SPRY_PURE real __spirv_ocl_ldexp(real, int);                                                                   \
  SPRY_PURE int __spirv_ocl_ilogb(real);                                                                         \
  __device__ real __spirv_ocl_frexp(real, int*);                                                                 \
  __device__ real __spirv_ocl_remquo(real, real, int*);                                                          \
  SPRY_LIBM real fma##f(real x, real y, real z) { return __spirv_ocl_fma(x, y, z); }                             \
  SPRY_LIBM real ldexp##f(real x, int power) { return __spirv_ocl_ldexp(x, power); }                             \
  SPRY_LIBM real scalbn##f(real x, int power) { return __spirv_ocl_ldexp(x, power); }                            \
  SPRY_LIBM real scalbln##f(real x, long power) {                                                                \
    return __spirv_ocl_ldexp(x, power < -9999 ? -9999 : power > 9999 ? 9999 : (int)power);                       \
  }                                                                                                              \
  SPRY_LIBM int ilogb##f(real x) { return __spirv_ocl_ilogb(x); }                                                \
  SPRY_LIBM real frexp##f(real x, int* power) { return __spirv_ocl_frexp(x, power); }                            \
  SPRY_LIBM real remquo##f(real x, real y, int* quotient) { return __spirv_ocl_remquo(x, y, quotient); }         \
  SPRY_LIBM real modf##f(real x, real* whole) {                                                                  \
    *whole = trunc##f(x);                                                                                        \
    return copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                                                  \
  }                                                                                                              \
  SPRY_LIBM real nearbyint##f(real x) { return rint##f(x); }                                                     \
  SPRY_LIBM long lrint##f(real x) { return rint##f(x); }                                                         \
  SPRY_LIBM long lround##f(real x) { return round##f(x); }                                                       \
  SPRY_LIBM long long llrint##f(real x) { return rint##f(x); }                                                   \
  SPRY_LIBM long long llround##f(real x) { return round##f(x); }                                                 \
  SPRY_LIBM real nan##f(const char*) { return __builtin_nan##f(""); }                                            \
  SPRY_LIBM void sincos##f(real x, real* sine, real* cosine) { *sine = sin##f(x), *cosine = cos##f(x); }         \
  SPRY_DEVICE void sincospi##f(real x, real* sine, real* cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); } \
  SPRY_DEVICE real rcbrt##f(real x) { return 1 / cbrt##f(x); }                                                   \
  SPRY_DEVICE real rhypot##f(real x, real y) { return 1 / hypot##f(x, y); }                                      \
  SPRY_DEVICE real norm3d##f(real x, real y, real z) { return hypot##f(hypot##f(x, y), z); }                     \
  SPRY_DEVICE real norm4d##f(real x, real y, real z, real w) { return hypot##f(norm3d##f(x, y, z), w); }         \
  SPRY_DEVICE real rnorm3d##f(real x, real y, real z) { return 1 / norm3d##f(x, y, z); }                         \
  SPRY_DEVICE real rnorm4d##f(real x, real y, real z, real w) { return 1 / norm4d##f(x, y, z, w); }              \
  SPRY_DEVICE real normcdf##f(real x) { return erfc(x * -0.70710678118654752) / 2; }
                                SPRY_OTHER_LIBM(float, f) SPRY_OTHER_LIBM(double, )
#undef SPRY_OTHER_LIBM

                                    SPRY_LIBM int abs(int x) {
  return x < 0 ? 0U - x : x;
}
SPRY_LIBM long labs(long x) { return x < 0 ? 0UL - x : x; }
SPRY_LIBM long long llabs(long long x) { return labs(x); }

// The overloads that the standard library has for the host alone.
__device__ SPRY_INLINE long abs(long x) { return labs(x); }
__device__ SPRY_INLINE long long abs(long long x) { return labs(x); }
__device__ SPRY_INLINE float frexp(float x, int* power) { return frexpf(x, power); }
__device__ SPRY_INLINE float modf(float x, float* whole) { return modff(x, whole); }
__device__ SPRY_INLINE float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }

// CUDA's additions to C, for float.
SPRY_DEVICE float rsqrt(float x) { return rsqrtf(x); }
SPRY_DEVICE float rcbrt(float x) { return rcbrtf(x); }
SPRY_DEVICE float exp10(float x) { return exp10f(x); }
SPRY_DEVICE float sinpi(float x) { return sinpif(x); }
SPRY_DEVICE float cospi(float x) { return cospif(x); }
SPRY_DEVICE float normcdf(float x) { return normcdff(x); }
SPRY_DEVICE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
SPRY_DEVICE void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
SPRY_DEVICE float fdividef(float x, float y) { return x / y; }

#include <math.h>
#include <stdlib.h>

#include <cmath>
#include <cstdlib>

// `spry cc` also has these for host code, as nvcc does.
#if !__GLIBC_PREREQ(2, 42)
template <class = void>
__host__ double rsqrt(double x) {
  return 1 / sqrt(x);
}
template <class = void>
__host__ float rsqrtf(float x) {
  return 1 / sqrtf(x);
}
#endif

namespace spry_cuda {

/// The x for which erf(x) is `value` and erfc(x) is `rest`, both at least zero. The smaller of them is the precise one.
SPRY_ANYWHERE double inverse_erf(double value, double rest) {
  if (!(rest > 0)) return rest == 0 ? INFINITY : NAN;
  // Winitzki's approximation, then Halley's method.
  const double logarithm = value < 0.5 ? log1p(-value * value) : log(rest * (1 + value));
  const double term = 2 / (M_PI * 0.147) + logarithm / 2;
  double x = sqrt(fmax(sqrt(term * term - logarithm / 0.147) - term, 0.0));
  for (int round = 0; round < 5; ++round) {
    const double step = (value < 0.5 ? erf(x) - value : rest - erfc(x)) / (M_2_SQRTPI * exp(-x * x));
    x -= step / (1 + x * step);
  }
  return x;
}

}  // namespace spry_cuda

SPRY_ANYWHERE double erfinv(double x) { return copysign(spry_cuda::inverse_erf(fabs(x), 1 - fabs(x)), x); }
SPRY_ANYWHERE double erfcinv(double x) {
  return copysign(spry_cuda::inverse_erf(fabs(1 - x), x > 1 ? 2 - x : x), 1 - x);
}
SPRY_ANYWHERE double normcdfinv(double x) { return -M_SQRT2 * erfcinv(2 * x); }
SPRY_ANYWHERE float erfinvf(float x) { return erfinv(x); }
SPRY_ANYWHERE float erfcinvf(float x) { return erfcinv(x); }
SPRY_ANYWHERE float normcdfinvf(float x) { return normcdfinv(x); }

#define SPRY_EXTREMES(result, first, second)                                                            \
  SPRY_ANYWHERE result min(first x, second y) { return (result)x < (result)y ? (result)x : (result)y; } \
  SPRY_ANYWHERE result max(first x, second y) { return (result)x > (result)y ? (result)x : (result)y; }
#define SPRY_INTEGER_EXTREMES(type)                          \
  SPRY_EXTREMES(type, type, type)                            \
  SPRY_EXTREMES(unsigned type, unsigned type, unsigned type) \
  SPRY_EXTREMES(unsigned type, type, unsigned type)          \
  SPRY_EXTREMES(unsigned type, unsigned type, type)
#define SPRY_REAL_EXTREMES(result, first, second)                                    \
  SPRY_ANYWHERE result min(first x, second y) { return fmin((result)x, (result)y); } \
  SPRY_ANYWHERE result max(first x, second y) { return fmax((result)x, (result)y); }
SPRY_INTEGER_EXTREMES(int)
SPRY_INTEGER_EXTREMES(long)
SPRY_INTEGER_EXTREMES(long long)
SPRY_REAL_EXTREMES(float, float, float)
SPRY_REAL_EXTREMES(double, double, double)
SPRY_REAL_EXTREMES(double, float, double)
SPRY_REAL_EXTREMES(double, double, float)
#undef SPRY_EXTREMES
#undef SPRY_INTEGER_EXTREMES
#undef SPRY_REAL_EXTREMES

SPRY_ANYWHERE unsigned int umin(unsigned int x, unsigned int y) { return min(x, y); }
SPRY_ANYWHERE unsigned int umax(unsigned int x, unsigned int y) { return max(x, y); }
SPRY_ANYWHERE long long llmin(long long x, long long y) { return min(x, y); }
SPRY_ANYWHERE long long llmax(long long x, long long y) { return max(x, y); }
SPRY_ANYWHERE unsigned long long ullmin(unsigned long long x, unsigned long long y) { return min(x, y); }
SPRY_ANYWHERE unsigned long long ullmax(unsigned long long x, unsigned long long y) { return max(x, y); }
#endif
