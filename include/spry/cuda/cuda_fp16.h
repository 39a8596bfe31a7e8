// Half precision. Each operation is done in float or double and rounded once.
#pragma once
#define __CUDA_FP16_H__

#include <math.h>

#include "cuda_runtime.h"

#define SPRY_HALF __host__ __device__ SPRY_INLINE

struct __half_raw {
  unsigned short x;
};

struct __half {
  _Float16 __value;

  __half() = default;
  template <class Number, class = char[__is_class(Number) ? -1 : 1]>
  SPRY_HALF __half(Number number) : __value(number) {}
  SPRY_HALF __half(__half_raw raw) : __value(__builtin_bit_cast(_Float16, raw.x)) {}
  SPRY_HALF operator float() const { return __value; }
  SPRY_HALF operator __half_raw() const { return {__builtin_bit_cast(unsigned short, __value)}; }
};

struct __align__(4) __half2 {
  __half x, y;

  __half2() = default;
  SPRY_HALF __half2(__half low, __half high) : x(low), y(high) {}
};

typedef __half half;
typedef __half2 half2;

// Conversions.
SPRY_HALF float __half2float(__half a) { return a; }
SPRY_HALF __half __float2half(float a) { return a; }
SPRY_HALF __half __float2half_rn(float a) { return a; }
SPRY_HALF __half __double2half(double a) { return a; }
SPRY_HALF __half __int2half_rn(int a) { return (double)a; }
SPRY_HALF __half __uint2half_rn(unsigned int a) { return (double)a; }
SPRY_HALF __half __short2half_rn(short a) { return (float)a; }
SPRY_HALF unsigned short __half_as_ushort(__half a) { return __builtin_bit_cast(unsigned short, a); }
SPRY_HALF short __half_as_short(__half a) { return __half_as_ushort(a); }
SPRY_HALF __half __ushort_as_half(unsigned short a) { return __half_raw{a}; }
SPRY_HALF __half __short_as_half(short a) { return __ushort_as_half(a); }
SPRY_HALF __half2 make_half2(__half low, __half high) { return {low, high}; }
SPRY_HALF __half2 __halves2half2(__half low, __half high) { return {low, high}; }
SPRY_HALF __half2 __half2half2(__half a) { return {a, a}; }
SPRY_HALF __half2 __float2half2_rn(float a) { return {a, a}; }
SPRY_HALF __half2 __floats2half2_rn(float low, float high) { return {low, high}; }
SPRY_HALF __half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
SPRY_HALF float2 __half22float2(__half2 a) { return {a.x, a.y}; }
SPRY_HALF __half __low2half(__half2 a) { return a.x; }
SPRY_HALF __half __high2half(__half2 a) { return a.y; }
SPRY_HALF float __low2float(__half2 a) { return a.x; }
SPRY_HALF float __high2float(__half2 a) { return a.y; }
SPRY_HALF __half2 __low2half2(__half2 a) { return {a.x, a.x}; }
SPRY_HALF __half2 __high2half2(__half2 a) { return {a.y, a.y}; }
SPRY_HALF __half2 __lowhigh2highlow(__half2 a) { return {a.y, a.x}; }

// Arithmetic. Operators are templates, so that `half * float` has only the built-in meaning.
#define SPRY_HALF_ARITHMETIC(name, sign)                                                                      \
  SPRY_HALF __half __h##name(__half a, __half b) { return (float)a sign(float) b; }                           \
  SPRY_HALF __half2 __h##name##2(__half2 a, __half2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  template <class T, class = char[__is_same(T, __half) ? 1 : -1]>                                             \
  SPRY_HALF T operator sign(T a, T b) {                                                                       \
    return __h##name(a, b);                                                                                   \
  }                                                                                                           \
  SPRY_HALF __half2 operator sign(__half2 a, __half2 b) { return __h##name##2(a, b); }                        \
  SPRY_HALF __half& operator sign## = (__half & a, __half b) { return a = a sign b; }                         \
  SPRY_HALF __half2& operator sign## = (__half2 & a, __half2 b) { return a = a sign b; }
SPRY_HALF_ARITHMETIC(add, +)
SPRY_HALF_ARITHMETIC(sub, -)
SPRY_HALF_ARITHMETIC(mul, *)
SPRY_HALF_ARITHMETIC(div, /)
#undef SPRY_HALF_ARITHMETIC

SPRY_HALF __half2 __h2div(__half2 a, __half2 b) { return a / b; }
SPRY_HALF __half __hfma(__half a, __half b, __half c) { return (double)a * (double)b + (double)c; }
SPRY_HALF __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
SPRY_HALF __half __hmin(__half a, __half b) { return fminf(a, b); }
SPRY_HALF __half __hmax(__half a, __half b) { return fmaxf(a, b); }
SPRY_HALF __half2 __hmin2(__half2 a, __half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
SPRY_HALF __half2 __hmax2(__half2 a, __half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
SPRY_HALF bool __hisnan(__half a) { return isnan((float)a); }
SPRY_HALF int __hisinf(__half a) { return !isinf((float)a) ? 0 : (float)a < 0 ? -1 : 1; }

#define SPRY_HALF_FUNCTION(single, pair, expression) \
  SPRY_HALF __half single(__half half) {             \
    const float x = half;                            \
    return expression;                               \
  }                                                  \
  SPRY_HALF __half2 pair(__half2 a) { return {single(a.x), single(a.y)}; }
#define SPRY_HALF_LIBM(name) SPRY_HALF_FUNCTION(h##name, h2##name, name##f(x))
SPRY_HALF_FUNCTION(__hneg, __hneg2, -x)
SPRY_HALF_FUNCTION(__habs, __habs2, fabsf(x))
SPRY_HALF_FUNCTION(hrcp, h2rcp, 1 / x)
SPRY_HALF_FUNCTION(hrsqrt, h2rsqrt, 1 / sqrtf(x))
// clang-format off
SPRY_HALF_LIBM(sqrt) SPRY_HALF_LIBM(sin) SPRY_HALF_LIBM(cos) SPRY_HALF_LIBM(exp) SPRY_HALF_LIBM(exp2)
SPRY_HALF_LIBM(exp10) SPRY_HALF_LIBM(log) SPRY_HALF_LIBM(log2) SPRY_HALF_LIBM(log10) SPRY_HALF_LIBM(ceil)
SPRY_HALF_LIBM(floor) SPRY_HALF_LIBM(rint) SPRY_HALF_LIBM(trunc)
// clang-format on
#undef SPRY_HALF_LIBM
#undef SPRY_HALF_FUNCTION

            SPRY_HALF __half operator-(__half a) {
  return __hneg(a);
}
SPRY_HALF __half2 operator-(__half2 a) { return __hneg2(a); }

#define SPRY_HALF_COMPARISON(name, expression)                       \
  SPRY_HALF bool __h##name(__half first, __half second) {            \
    const float x = first, y = second;                               \
    return expression;                                               \
  }                                                                  \
  SPRY_HALF __half2 __h##name##2(__half2 a, __half2 b) {             \
    return {(float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)}; \
  }                                                                  \
  SPRY_HALF bool __hb##name##2(__half2 a, __half2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
SPRY_HALF_COMPARISON(eq, x == y)
SPRY_HALF_COMPARISON(ne, x<y || x> y)
SPRY_HALF_COMPARISON(lt, x < y)
SPRY_HALF_COMPARISON(le, x <= y)
SPRY_HALF_COMPARISON(gt, x > y)
SPRY_HALF_COMPARISON(ge, x >= y)
#undef SPRY_HALF_COMPARISON
#undef SPRY_HALF

#ifdef __CUDACC__
SPRY_DEVICE int __half2int_rn(__half a) { return __float2int_rn(a); }
SPRY_DEVICE int __half2int_rz(__half a) { return __float2int_rz(a); }

SPRY_DEVICE __half atomicAdd(__half* address, __half value) {
  const auto add = [=](unsigned short old) { return __half_as_ushort(__ushort_as_half(old) + value); };
  return __ushort_as_half(spry_cuda::atomic_change((unsigned short*)address, add));
}

SPRY_DEVICE __half2 atomicAdd(__half2* address, __half2 value) {
  const auto add = [=](unsigned int old) {
    return __builtin_bit_cast(unsigned int, __builtin_bit_cast(__half2, old) + value);
  };
  return __builtin_bit_cast(__half2, spry_cuda::atomic_change((unsigned int*)address, add));
}
#endif
