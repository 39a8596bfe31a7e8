// The functions that LLVM's SPIR-V back end turns into instructions, which it knows by their names.
#pragma once

#include "../host_defines.h"

#define SPRY_PURE __device__ __attribute__((const, nothrow))
#define SPRY_TOGETHER __device__ __attribute__((convergent, nothrow))

typedef unsigned int __spry_ballot __attribute__((ext_vector_type(4)));

SPRY_PURE unsigned long __spirv_BuiltInLocalInvocationId(int axis);
SPRY_PURE unsigned long __spirv_BuiltInWorkgroupId(int axis);
SPRY_PURE unsigned long __spirv_BuiltInWorkgroupSize(int axis);
SPRY_PURE unsigned long __spirv_BuiltInNumWorkgroups(int axis);
SPRY_PURE unsigned int __spirv_BuiltInSubgroupLocalInvocationId();

SPRY_TOGETHER void __spirv_ControlBarrier(int execution, int memory, int semantics);
SPRY_TOGETHER void __spirv_MemoryBarrier(int memory, int semantics);
SPRY_TOGETHER int __spirv_GroupIAdd(int scope, int operation, int value);
SPRY_TOGETHER unsigned int __spirv_GroupNonUniformShuffle(int scope, unsigned int value, unsigned int lane);
SPRY_TOGETHER __spry_ballot __spirv_GroupNonUniformBallot(int scope, bool predicate);

/// Nanoseconds. It stays an import, which spry's compiler provides.
extern "C" __device__ long long __spry_clock();

SPRY_PURE int __spirv_ocl_s_mul_hi(int x, int y);
SPRY_PURE long __spirv_ocl_s_mul_hi(long x, long y);
SPRY_PURE unsigned int __spirv_ocl_u_mul_hi(unsigned int x, unsigned int y);
SPRY_PURE unsigned long __spirv_ocl_u_mul_hi(unsigned long x, unsigned long y);

namespace spry_cuda {

constexpr int device_scope = 1, block_scope = 2, warp_scope = 3;
/// Acquire and release, of shared and global memory.
constexpr int all_memory = 0x8 | 0x100 | 0x200;

}  // namespace spry_cuda
