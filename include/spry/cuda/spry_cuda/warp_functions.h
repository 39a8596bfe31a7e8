// Votes, shuffles and reductions. A warp is a subgroup of 32, whose threads run in step.
#pragma once

#include "../device_functions.h"

namespace spry_cuda {

SPRY_DEVICE unsigned int lane() { return __spirv_BuiltInSubgroupLocalInvocationId(); }

/// Another lane's value, of any type.
template <class T>
__device__ SPRY_INLINE T read_lane(T value, unsigned int source) {
  constexpr int count = (sizeof(T) + 3) / 4;
  unsigned int words[count] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int i = 0; i < count; ++i) words[i] = __spirv_GroupNonUniformShuffle(warp_scope, words[i], source);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

/// Combines the values of the lanes in `mask`, in their order.
template <class T, class Operation>
__device__ SPRY_INLINE T fold_lanes(unsigned int mask, T value, Operation operation) {
  T result = read_lane(value, __ffs(mask) - 1);
  for (mask &= mask - 1; mask != 0; mask &= mask - 1) result = operation(result, read_lane(value, __ffs(mask) - 1));
  return result;
}

}  // namespace spry_cuda

SPRY_DEVICE void __syncwarp(unsigned int = ~0U) {
  __spirv_ControlBarrier(spry_cuda::warp_scope, spry_cuda::block_scope, spry_cuda::all_memory);
}

SPRY_DEVICE unsigned int __ballot(int predicate) {
  return __spirv_GroupNonUniformBallot(spry_cuda::warp_scope, predicate != 0).x;
}
SPRY_DEVICE unsigned int __activemask() { return __ballot(1); }
SPRY_DEVICE unsigned int __ballot_sync(unsigned int mask, int predicate) { return __ballot(predicate) & mask; }
SPRY_DEVICE int __any_sync(unsigned int mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
SPRY_DEVICE int __all_sync(unsigned int mask, int predicate) { return !__any_sync(mask, !predicate); }
SPRY_DEVICE int __uni_sync(unsigned int mask, int predicate) {
  return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}
SPRY_DEVICE int __any(int predicate) { return __any_sync(~0U, predicate); }
SPRY_DEVICE int __all(int predicate) { return __all_sync(~0U, predicate); }

// `width` splits the warp into parts. A thread whose source is past its part's end keeps its own value.
template <class T>
__device__ SPRY_INLINE T __shfl(T value, int source, int width = 32) {
  return spry_cuda::read_lane(value, (spry_cuda::lane() & -width) | (source & (width - 1)));
}
template <class T>
__device__ SPRY_INLINE T __shfl_up(T value, unsigned int delta, int width = 32) {
  const unsigned int lane = spry_cuda::lane();
  return spry_cuda::read_lane(value, (lane & (width - 1)) >= delta ? lane - delta : lane);
}
template <class T>
__device__ SPRY_INLINE T __shfl_down(T value, unsigned int delta, int width = 32) {
  const unsigned int lane = spry_cuda::lane();
  return spry_cuda::read_lane(value, delta < width - (lane & (width - 1)) ? lane + delta : lane);
}
template <class T>
__device__ SPRY_INLINE T __shfl_xor(T value, int lane_mask, int width = 32) {
  const unsigned int lane = spry_cuda::lane(), source = lane ^ (lane_mask & 31);
  return spry_cuda::read_lane(value, source <= (lane | (width - 1)) ? source : lane);
}

#define SPRY_MASKED_SHUFFLE(name, operand)                                                     \
  template <class T>                                                                           \
  __device__ SPRY_INLINE T name##_sync(unsigned int, T value, operand which, int width = 32) { \
    return name(value, which, width);                                                          \
  }
SPRY_MASKED_SHUFFLE(__shfl, int)
SPRY_MASKED_SHUFFLE(__shfl_up, unsigned int)
SPRY_MASKED_SHUFFLE(__shfl_down, unsigned int)
SPRY_MASKED_SHUFFLE(__shfl_xor, int)
#undef SPRY_MASKED_SHUFFLE

template <class T>
__device__ SPRY_INLINE unsigned int __match_any_sync(unsigned int mask, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  unsigned int equal = 0;
  for (int i = 0; i < 32; ++i) equal |= (unsigned int)(spry_cuda::read_lane(bits, i) == bits) << i;
  return equal & __ballot_sync(mask, 1);
}
template <class T>
__device__ SPRY_INLINE unsigned int __match_all_sync(unsigned int mask, T value, int* all) {
  *all = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *all ? mask : 0;
}

#define SPRY_REDUCTION(name, type, expression)                                                              \
  SPRY_DEVICE type __reduce_##name##_sync(unsigned int mask, type value) {                                  \
    return spry_cuda::fold_lanes(__ballot_sync(mask, 1), value, [](type x, type y) { return expression; }); \
  }
SPRY_REDUCTION(add, int, 0U + x + y)
SPRY_REDUCTION(min, int, min(x, y))
SPRY_REDUCTION(max, int, max(x, y))
SPRY_REDUCTION(add, unsigned int, x + y)
SPRY_REDUCTION(min, unsigned int, min(x, y))
SPRY_REDUCTION(max, unsigned int, max(x, y))
SPRY_REDUCTION(and, unsigned int, (x & y))
SPRY_REDUCTION(or, unsigned int, x | y)
SPRY_REDUCTION(xor, unsigned int, x ^ y)
#undef SPRY_REDUCTION
