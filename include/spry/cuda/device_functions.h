// Device code's intrinsics: barriers, fences, bits, conversions and the fast forms of maths functions.
#pragma once

#ifdef __CUDACC__
#include "math_functions.h"
#include "vector_types.h"

SPRY_DEVICE void __spry_syncthreads() {
  __spirv_ControlBarrier(spry_cuda::block_scope, spry_cuda::block_scope, spry_cuda::all_memory);
}
// In its pass for the host, clang may keep this name for a built-in function.
#define __syncthreads __spry_syncthreads

SPRY_DEVICE int __syncthreads_count(int predicate) {
  __syncthreads();
  return __spirv_GroupIAdd(spry_cuda::block_scope, 0, predicate != 0);
}
SPRY_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
SPRY_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

SPRY_DEVICE void __threadfence_block() { __spirv_MemoryBarrier(spry_cuda::block_scope, spry_cuda::all_memory); }
SPRY_DEVICE void __threadfence() { __spirv_MemoryBarrier(spry_cuda::device_scope, spry_cuda::all_memory); }
SPRY_DEVICE void __threadfence_system() { __threadfence(); }
SPRY_DEVICE void __nanosleep(unsigned int) {}  // CUDA allows any time from zero up.

// The hints about caches are dropped.
#define SPRY_LOAD(name)                          \
  template <class T>                             \
  __device__ SPRY_INLINE T name(const T* from) { \
    return *from;                                \
  }
#define SPRY_STORE(name)                                 \
  template <class T, class Value>                        \
  __device__ SPRY_INLINE void name(T* to, Value value) { \
    *to = value;                                         \
  }
// clang-format off
SPRY_LOAD(__ldg) SPRY_LOAD(__ldca) SPRY_LOAD(__ldcg) SPRY_LOAD(__ldcs) SPRY_LOAD(__ldlu) SPRY_LOAD(__ldcv)
SPRY_STORE(__stwb) SPRY_STORE(__stcg) SPRY_STORE(__stcs) SPRY_STORE(__stwt)
// clang-format on
#undef SPRY_LOAD
#undef SPRY_STORE

    // Integers.
    SPRY_DEVICE int __popc(unsigned int x) {
  return __builtin_popcount(x);
}
SPRY_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
SPRY_DEVICE int __clz(int x) { return __builtin_clzg((unsigned int)x, 32); }
SPRY_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
SPRY_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
SPRY_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
SPRY_DEVICE unsigned int __brev(unsigned int x) { return __builtin_bitreverse32(x); }
SPRY_DEVICE unsigned long long __brevll(unsigned long long x) {
  return (unsigned long long)__brev(x) << 32 | __brev(x >> 32);
}
SPRY_DEVICE int __mulhi(int x, int y) { return __spirv_ocl_s_mul_hi(x, y); }
SPRY_DEVICE unsigned int __umulhi(unsigned int x, unsigned int y) { return __spirv_ocl_u_mul_hi(x, y); }
SPRY_DEVICE long long __mul64hi(long long x, long long y) { return __spirv_ocl_s_mul_hi((long)x, (long)y); }
SPRY_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __spirv_ocl_u_mul_hi((unsigned long)x, (unsigned long)y);
}
SPRY_DEVICE unsigned int __umul24(unsigned int x, unsigned int y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
SPRY_DEVICE int __mul24(int x, int y) {
  return (unsigned int)((int)((unsigned int)x << 8) >> 8) * ((int)((unsigned int)y << 8) >> 8);
}
SPRY_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
SPRY_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
SPRY_DEVICE unsigned int __uhadd(unsigned int x, unsigned int y) { return (x & y) + ((x ^ y) >> 1); }
SPRY_DEVICE unsigned int __urhadd(unsigned int x, unsigned int y) { return (x | y) - ((x ^ y) >> 1); }
SPRY_DEVICE unsigned int __sad(int x, int y, unsigned int sum) { return sum + max(x, y) - min(x, y); }
SPRY_DEVICE unsigned int __usad(unsigned int x, unsigned int y, unsigned int sum) {
  return sum + max(x, y) - min(x, y);
}
SPRY_DEVICE unsigned int __funnelshift_lc(unsigned int low, unsigned int high, unsigned int shift) {
  return ((unsigned long long)high << 32 | low) << min(shift, 32U) >> 32;
}
SPRY_DEVICE unsigned int __funnelshift_rc(unsigned int low, unsigned int high, unsigned int shift) {
  return ((unsigned long long)high << 32 | low) >> min(shift, 32U);
}
SPRY_DEVICE unsigned int __funnelshift_l(unsigned int low, unsigned int high, unsigned int shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
SPRY_DEVICE unsigned int __funnelshift_r(unsigned int low, unsigned int high, unsigned int shift) {
  return __funnelshift_rc(low, high, shift & 31);
}
SPRY_DEVICE unsigned int __byte_perm(unsigned int low, unsigned int high, unsigned int selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned int result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
}
SPRY_DEVICE int __dp4a(int x, int y, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += 0U + (signed char)(x >> shift) * (signed char)(y >> shift);
  return sum;
}
SPRY_DEVICE unsigned int __dp4a(unsigned int x, unsigned int y, unsigned int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (x >> shift & 0xFF) * (y >> shift & 0xFF);
  return sum;
}

namespace spry_cuda {

/// `operation` on each pair of a word's parts. Its results are cut to the part's width.
template <class Part, class Operation>
__device__ SPRY_INLINE unsigned int each_part(unsigned int x, unsigned int y, Operation operation) {
  constexpr int bits = 8 * sizeof(Part);
  unsigned int result = 0;
  for (int shift = 0; shift < 32; shift += bits)
    result |= (operation(Part(x >> shift), Part(y >> shift)) & ((1U << bits) - 1)) << shift;
  return result;
}

template <class Part>
__device__ SPRY_INLINE int clamp_to(int value) {
  constexpr int largest = (1 << (8 * sizeof(Part) - (Part(-1) < 0))) - 1;
  return min(max(value, Part(-1) < 0 ? ~largest : 0), largest);
}

template <class Part>
__device__ SPRY_INLINE unsigned int sum_differences(unsigned int x, unsigned int y) {
  unsigned int sum = 0;
  for (int shift = 0; shift < 32; shift += 8 * sizeof(Part)) sum = __sad(Part(x >> shift), Part(y >> shift), sum);
  return sum;
}

}  // namespace spry_cuda

// Two halves or four bytes of a word at once.
#define SPRY_PARTS(name, part, expression)                                                     \
  SPRY_DEVICE unsigned int __v##name(unsigned int first, unsigned int second) {                \
    return spry_cuda::each_part<part>(first, second, [](int x, int y) { return expression; }); \
  }
#define SPRY_COMPARISON(name, part, operation) \
  SPRY_PARTS(cmp##name, part, -(x operation y)) SPRY_PARTS(set##name, part, +(x operation y))
#define SPRY_PARTS_OF_SIGN(suffix, part)                                    \
  SPRY_PARTS(absdiff##suffix, part, abs(x - y))                             \
  SPRY_PARTS(min##suffix, part, min(x, y))                                  \
  SPRY_PARTS(max##suffix, part, max(x, y))                                  \
  SPRY_PARTS(avg##suffix, part, (x + y + (x + y >= 0)) >> 1)                \
  SPRY_COMPARISON(lt##suffix, part, <)                                      \
  SPRY_COMPARISON(le##suffix, part, <=)                                     \
  SPRY_COMPARISON(gt##suffix, part, >)                                      \
  SPRY_COMPARISON(ge##suffix, part, >=)                                     \
  SPRY_DEVICE unsigned int __vsad##suffix(unsigned int x, unsigned int y) { \
    return spry_cuda::sum_differences<part>(x, y);                          \
  }
#define SPRY_PARTS_OF_WIDTH(count, part)                                                 \
  SPRY_PARTS_OF_SIGN(s##count, signed part)                                              \
  SPRY_PARTS_OF_SIGN(u##count, unsigned part)                                            \
  SPRY_PARTS(add##count, unsigned part, x + y)                                           \
  SPRY_PARTS(sub##count, unsigned part, x - y)                                           \
  SPRY_PARTS(haddu##count, unsigned part, (x + y) >> 1)                                  \
  SPRY_PARTS(addss##count, signed part, spry_cuda::clamp_to<signed part>(x + y))         \
  SPRY_PARTS(subss##count, signed part, spry_cuda::clamp_to<signed part>(x - y))         \
  SPRY_PARTS(addus##count, unsigned part, spry_cuda::clamp_to<unsigned part>(x + y))     \
  SPRY_PARTS(subus##count, unsigned part, spry_cuda::clamp_to<unsigned part>(x - y))     \
  SPRY_COMPARISON(eq##count, unsigned part, ==)                                          \
  SPRY_COMPARISON(ne##count, unsigned part, !=)                                          \
  SPRY_DEVICE unsigned int __vneg##count(unsigned int x) { return __vsub##count(0, x); } \
  SPRY_DEVICE unsigned int __vabs##count(unsigned int x) { return __vabsdiffs##count(x, 0); }
SPRY_PARTS_OF_WIDTH(2, short)
SPRY_PARTS_OF_WIDTH(4, char)
#undef SPRY_PARTS_OF_WIDTH
#undef SPRY_PARTS_OF_SIGN
#undef SPRY_COMPARISON
#undef SPRY_PARTS

// The same bits as another type.
SPRY_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
SPRY_DEVICE unsigned int __float_as_uint(float x) { return __builtin_bit_cast(unsigned int, x); }
SPRY_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
SPRY_DEVICE float __uint_as_float(unsigned int x) { return __builtin_bit_cast(float, x); }
SPRY_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
SPRY_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
SPRY_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
SPRY_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
SPRY_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned int)low);
}

namespace spry_cuda {

enum Rounding { rn, rz, ru, rd };

/// A whole number as an integer, saturated. NaN gives zero.
template <class Integer, class Real>
__device__ SPRY_INLINE Integer saturate(Real whole) {
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr Integer largest = Integer(~0ULL >> (64 - 8 * sizeof(Integer) + is_signed)), least = ~largest;
  return whole >= Real(largest) ? largest : whole <= Real(least) ? least : whole == whole ? Integer(whole) : 0;
}

/// Rounds in another direction, given the nearest value and the sign of the exact one less that.
template <Rounding Mode, class Real, class Error>
__device__ SPRY_INLINE Real direct(Real nearest, Error error) {
  const bool up = (Mode == ru || (Mode == rz && nearest < 0)) && error > 0;
  const bool down = (Mode == rd || (Mode == rz && nearest > 0)) && error < 0;
  return up || down ? nextafter(nearest, Real(up ? INFINITY : -INFINITY)) : nearest;
}

template <Rounding Mode>
__device__ SPRY_INLINE float narrow(double x) {
  return direct<Mode>((float)x, x - (float)x);
}

template <Rounding Mode, class Real>
__device__ SPRY_INLINE Real add(Real x, Real y) {
  const Real sum = x + y, part = sum - x;
  if (Mode == rd && sum == 0) return -(-x - y);
  const bool overflows = isinf(sum) && isfinite(x) && isfinite(y);
  return direct<Mode>(sum, overflows ? -sum : (x - (sum - part)) + (y - part));
}

}  // namespace spry_cuda

#define SPRY_TO_INTEGER(name, real, integer, mode, function) \
  SPRY_DEVICE integer name##_##mode(real x) { return spry_cuda::saturate<integer>(function(x)); }
// A quotient or root of floats that is not exact is far enough from a float for double to tell the side.
#define SPRY_ROUNDED(mode, function)                                                                     \
  SPRY_TO_INTEGER(__float2int, float, int, mode, function)                                               \
  SPRY_TO_INTEGER(__float2uint, float, unsigned int, mode, function)                                     \
  SPRY_TO_INTEGER(__float2ll, float, long long, mode, function)                                          \
  SPRY_TO_INTEGER(__float2ull, float, unsigned long long, mode, function)                                \
  SPRY_TO_INTEGER(__double2int, double, int, mode, function)                                             \
  SPRY_TO_INTEGER(__double2uint, double, unsigned int, mode, function)                                   \
  SPRY_TO_INTEGER(__double2ll, double, long long, mode, function)                                        \
  SPRY_TO_INTEGER(__double2ull, double, unsigned long long, mode, function)                              \
  SPRY_DEVICE float __double2float_##mode(double x) { return spry_cuda::narrow<spry_cuda::mode>(x); }    \
  SPRY_DEVICE float __int2float_##mode(int x) { return __double2float_##mode(x); }                       \
  SPRY_DEVICE float __uint2float_##mode(unsigned int x) { return __double2float_##mode(x); }             \
  SPRY_DEVICE float __fadd_##mode(float x, float y) { return spry_cuda::add<spry_cuda::mode>(x, y); }    \
  SPRY_DEVICE float __fsub_##mode(float x, float y) { return __fadd_##mode(x, -y); }                     \
  SPRY_DEVICE float __fmul_##mode(float x, float y) { return __double2float_##mode((double)x * y); }     \
  SPRY_DEVICE float __fdiv_##mode(float x, float y) { return __double2float_##mode((double)x / y); }     \
  SPRY_DEVICE float __frcp_##mode(float x) { return __fdiv_##mode(1, x); }                               \
  SPRY_DEVICE float __fsqrt_##mode(float x) { return __double2float_##mode(sqrt((double)x)); }           \
  SPRY_DEVICE double __dadd_##mode(double x, double y) { return spry_cuda::add<spry_cuda::mode>(x, y); } \
  SPRY_DEVICE double __dsub_##mode(double x, double y) { return __dadd_##mode(x, -y); }
SPRY_ROUNDED(rn, rint)
SPRY_ROUNDED(rz, trunc)
SPRY_ROUNDED(ru, ceil)
SPRY_ROUNDED(rd, floor)
#undef SPRY_ROUNDED
#undef SPRY_TO_INTEGER

SPRY_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
SPRY_DEVICE float __frsqrt_rn(float x) { return rsqrt((double)x); }
SPRY_DEVICE float __ll2float_rn(long long x) { return x; }
SPRY_DEVICE float __ull2float_rn(unsigned long long x) { return x; }
SPRY_DEVICE double __dmul_rn(double x, double y) { return x * y; }
SPRY_DEVICE double __ddiv_rn(double x, double y) { return x / y; }
SPRY_DEVICE double __drcp_rn(double x) { return 1 / x; }
SPRY_DEVICE double __dsqrt_rn(double x) { return sqrt(x); }
SPRY_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
SPRY_DEVICE double __int2double_rn(int x) { return x; }
SPRY_DEVICE double __uint2double_rn(unsigned int x) { return x; }
SPRY_DEVICE double __ll2double_rn(long long x) { return x; }
SPRY_DEVICE double __ull2double_rn(unsigned long long x) { return x; }

// glibc declares most of these names for the host, without defining them.
__device__ SPRY_INLINE float __sinf(float x) { return sinf(x); }
__device__ SPRY_INLINE float __cosf(float x) { return cosf(x); }
__device__ SPRY_INLINE float __tanf(float x) { return tanf(x); }
__device__ SPRY_INLINE float __expf(float x) { return expf(x); }
__device__ SPRY_INLINE float __exp10f(float x) { return exp10f(x); }
__device__ SPRY_INLINE float __logf(float x) { return logf(x); }
__device__ SPRY_INLINE float __log2f(float x) { return log2f(x); }
__device__ SPRY_INLINE float __log10f(float x) { return log10f(x); }
__device__ SPRY_INLINE float __powf(float x, float y) { return powf(x, y); }
__device__ SPRY_INLINE void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
SPRY_DEVICE float __fdividef(float x, float y) { return x / y; }
SPRY_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
__device__ SPRY_INLINE int __isnanf(float x) { return isnan(x); }
__device__ SPRY_INLINE int __isinff(float x) { return isinf(x); }
__device__ SPRY_INLINE int __finitef(float x) { return isfinite(x); }
__device__ SPRY_INLINE int __signbitf(float x) { return signbit(x); }
__device__ SPRY_INLINE int __isnan(double x) { return isnan(x); }
__device__ SPRY_INLINE int __isinf(double x) { return isinf(x); }
__device__ SPRY_INLINE int __finite(double x) { return isfinite(x); }
__device__ SPRY_INLINE int __signbit(double x) { return signbit(x); }

// The spellings of CUDA's first versions.
SPRY_DEVICE void syncthreads() { __syncthreads(); }
SPRY_DEVICE float saturate(float x) { return __saturatef(x); }
SPRY_DEVICE int mul24(int x, int y) { return __mul24(x, y); }
SPRY_DEVICE unsigned int umul24(unsigned int x, unsigned int y) { return __umul24(x, y); }
SPRY_DEVICE int float_as_int(float x) { return __float_as_int(x); }
SPRY_DEVICE float int_as_float(int x) { return __int_as_float(x); }
#endif
