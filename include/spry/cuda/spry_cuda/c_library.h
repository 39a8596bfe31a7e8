// The parts of the C library that device code has: printf, assert, memcpy, memset, clock, malloc and free.
#pragma once

#include "../device_atomic_functions.h"
#include "../device_launch_parameters.h"
#include "../driver_types.h"
#include "shared_state.h"

/// `spry cc` defines it in a module that uses it.
extern __device__ spryModuleState __spry_module;

namespace spry_cuda {

/// Ends this thread, and makes the launch fail.
SPRY_DEVICE __attribute__((noreturn)) void fail(cudaError_t error) {
  atomicExch(&__spry_module.fault, error);
  __builtin_trap();
}

/// What comes before each block of the heap.
struct HeapHeader {
  unsigned int size_class;
  unsigned int next_free;
  unsigned int unused[2];
};

}  // namespace spry_cuda

SPRY_DEVICE __attribute__((noreturn)) void __trap() { spry_cuda::fail(cudaErrorLaunchFailure); }
SPRY_DEVICE long long clock64() { return __spry_clock(); }

extern "C" {

__device__ int printf(const char* format, ...);

__device__ SPRY_INLINE __attribute__((noreturn)) void __assert_fail(const char* condition, const char* file,
                                                                    unsigned int line, const char* function) {
  [[clang::nomerge]] printf(SPRY_ERROR_LINE "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                            file, line, function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
                            threadIdx.z, condition);
  spry_cuda::fail(cudaErrorAssert);
}

__device__ SPRY_INLINE void* memcpy(void* to, const void* from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
__device__ SPRY_INLINE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
__device__ SPRY_INLINE long clock() { return clock64(); }

__device__ SPRY_INLINE void* malloc(size_t size) {
  spryHeap* const heap = __spry_module.heap;
  auto* const units = (spry_cuda::HeapHeader*)heap;
  if (size / 16 >= heap->size) return nullptr;
  const unsigned int size_class = size <= 16 ? 0 : 64 - __builtin_clzl((size - 1) / 16);
  unsigned long long* const stack = &heap->free_blocks[size_class];
  for (unsigned long long top = atomicOr(stack, 0ULL); (unsigned int)top != 0;) {
    const unsigned long long rest = ((top >> 32) + 1) << 32 | atomicOr(&units[(unsigned int)top].next_free, 0U);
    const unsigned long long seen = atomicCAS(stack, top, rest);
    if (seen == top) return &units[(unsigned int)top + 1];
    top = seen;
  }
  const unsigned long long length = (1ULL << size_class) + 1;
  for (unsigned long long used = atomicOr(&heap->used, 0ULL); used + length <= heap->size;) {
    const unsigned long long seen = atomicCAS(&heap->used, used, used + length);
    if (seen == used) {
      units[used].size_class = size_class;
      return &units[used + 1];
    }
    used = seen;
  }
  return nullptr;
}

__device__ SPRY_INLINE void free(void* block) {
  if (block == nullptr) return;
  spryHeap* const heap = __spry_module.heap;
  auto* const header = (spry_cuda::HeapHeader*)block - 1;
  const unsigned int offset = header - (spry_cuda::HeapHeader*)heap;
  unsigned long long* const stack = &heap->free_blocks[header->size_class];
  unsigned long long seen = atomicOr(stack, 0ULL), top;
  do {
    top = seen;
    atomicExch(&header->next_free, (unsigned int)top);
    seen = atomicCAS(stack, top, ((top >> 32) + 1) << 32 | offset);
  } while (seen != top);
}

}  // extern "C"

// With nvcc, programs have these without asking.
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <new>
