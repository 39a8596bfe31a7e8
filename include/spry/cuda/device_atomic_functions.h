// Atomic operations on shared and global memory. As in CUDA, they order nothing else.
#pragma once

#ifdef __CUDACC__
#include "host_defines.h"

// Each also has a form for the block and one for the system, which are the same here.
#define SPRY_ATOMIC_SCOPES(name, type)                                                      \
  SPRY_DEVICE type name##_block(type* address, type value) { return name(address, value); } \
  SPRY_DEVICE type name##_system(type* address, type value) { return name(address, value); }
#define SPRY_ATOMIC(name, type, builtin)                                                                 \
  SPRY_DEVICE type name(type* address, type value) { return builtin(address, value, __ATOMIC_RELAXED); } \
  SPRY_ATOMIC_SCOPES(name, type)
#define SPRY_INTEGER_ATOMICS(type)                                                                                    \
  SPRY_ATOMIC(atomicAdd, type, __atomic_fetch_add)                                                                    \
  SPRY_ATOMIC(atomicSub, type, __atomic_fetch_sub)                                                                    \
  SPRY_ATOMIC(atomicMin, type, __atomic_fetch_min)                                                                    \
  SPRY_ATOMIC(atomicMax, type, __atomic_fetch_max)                                                                    \
  SPRY_ATOMIC(atomicAnd, type, __atomic_fetch_and)                                                                    \
  SPRY_ATOMIC(atomicOr, type, __atomic_fetch_or)                                                                      \
  SPRY_ATOMIC(atomicXor, type, __atomic_fetch_xor)                                                                    \
  SPRY_ATOMIC(atomicExch, type, __atomic_exchange_n)                                                                  \
  __device__ type __spirv_AtomicCompareExchange(type*, int scope, int equal, int unequal, type value, type expected); \
  SPRY_DEVICE type atomicCAS(type* address, type expected, type value) {                                              \
    return __spirv_AtomicCompareExchange(address, 1, 0, 0, value, expected);                                          \
  }                                                                                                                   \
  SPRY_DEVICE type atomicCAS_block(type* address, type expected, type value) {                                        \
    return atomicCAS(address, expected, value);                                                                       \
  }                                                                                                                   \
  SPRY_DEVICE type atomicCAS_system(type* address, type expected, type value) {                                       \
    return atomicCAS(address, expected, value);                                                                       \
  }
SPRY_INTEGER_ATOMICS(int)
SPRY_INTEGER_ATOMICS(unsigned int)
SPRY_INTEGER_ATOMICS(long long)
SPRY_INTEGER_ATOMICS(unsigned long long)
SPRY_ATOMIC(atomicAdd, float, __atomic_fetch_add)
SPRY_ATOMIC(atomicAdd, double, __atomic_fetch_add)

SPRY_DEVICE float atomicExch(float* address, float value) {
  return __builtin_bit_cast(float, atomicExch((int*)address, __builtin_bit_cast(int, value)));
}
SPRY_ATOMIC_SCOPES(atomicExch, float)

__device__ unsigned short __spirv_AtomicCompareExchange(unsigned short*, int scope, int equal, int unequal,
                                                        unsigned short value, unsigned short expected);
SPRY_DEVICE unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  return __spirv_AtomicCompareExchange(address, 1, 0, 0, value, expected);
}

namespace spry_cuda {

/// Replaces a word with `change` of it, and gives the old word.
template <class Word, class Change>
__device__ SPRY_INLINE Word atomic_change(Word* address, Change change) {
  Word seen = __atomic_fetch_or(address, 0, __ATOMIC_RELAXED), expected;
  do {
    expected = seen;
    seen = atomicCAS(address, expected, (Word)change(expected));
  } while (seen != expected);
  return seen;
}

}  // namespace spry_cuda

SPRY_DEVICE unsigned int atomicInc(unsigned int* address, unsigned int limit) {
  return spry_cuda::atomic_change(address, [=](unsigned int old) { return old >= limit ? 0 : old + 1; });
}
SPRY_DEVICE unsigned int atomicDec(unsigned int* address, unsigned int limit) {
  return spry_cuda::atomic_change(address, [=](unsigned int old) { return old == 0 || old > limit ? limit : old - 1; });
}
SPRY_ATOMIC_SCOPES(atomicInc, unsigned int)
SPRY_ATOMIC_SCOPES(atomicDec, unsigned int)

#undef SPRY_INTEGER_ATOMICS
#undef SPRY_ATOMIC
#undef SPRY_ATOMIC_SCOPES
#endif
