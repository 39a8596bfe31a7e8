// Each launch here must fail. The device's messages go to the standard error.
#include <sys/wait.h>
#include <unistd.h>

#include "check.cuh"

struct Holder {
  int* pointer;
};

__global__ void store(int* v, long at, int*) { v[at + threadIdx.x] = 1; }
__global__ void store_one(int* v, long at, int*) { v[at] = 1; }
__global__ void load(int* v, long at, int* out) { out[threadIdx.x] = v[at + threadIdx.x]; }
__global__ void load_one(int* v, long at, int* out) { out[threadIdx.x] = v[at]; }
__global__ void gather(int* v, long at, int* out) { out[threadIdx.x] = (v + at)[out[threadIdx.x]]; }
__global__ void update(int* v, long at, int*) { atomicAdd(v + at, 1); }
__global__ void one_lane(int* v, long at, int* out) { out[threadIdx.x] = (threadIdx.x == 19 ? v + at : out + 40)[0]; }
__global__ void invariant(int* v, long at, int* out) {
  for (int round = 0; round <= out[63]; ++round) out[threadIdx.x] += v[at + threadIdx.x];
}
__global__ void invariant_in_branch(int* v, long at, int* out) {
  for (int round = 0; round <= out[63] + 2; ++round) {
    if (round == 2) out[threadIdx.x] += v[at + threadIdx.x];
  }
}
__global__ void endless(int* v, long at, int*) {
  while (((volatile int*)v)[at] == 0) continue;
}

__global__ void in_struct(Holder h) { *h.pointer = 1; }
__global__ void in_memory(int** table) { **table = 1; }
__global__ void wrapped(int* v) { v[threadIdx.x] = v[threadIdx.x - 1]; }
__global__ void unsized() {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = 1;
}
__global__ void past_shared(int* v, int scale) {
  __shared__ int tile[32];
  tile[(v[threadIdx.x] + 1) * scale] = 1;
  __syncthreads();
  v[threadIdx.x] = tile[threadIdx.x];
}

/// The launch itself succeeds. The next wait reports the fault, and then every call does until a reset.
void expect_fault(int line) {
  void* memory = nullptr;
  const bool is_sticky = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaErrorIllegalAddress &&
                         cudaMalloc(&memory, 4) == cudaErrorIllegalAddress &&
                         cudaGetLastError() == cudaErrorIllegalAddress;
  expect(is_sticky && cudaDeviceReset() == cudaSuccess, "the launch has a sticky fault", line);
}

#define EXPECT_FAULT(...) (__VA_ARGS__, expect_fault(__LINE__))

int* freed() {
  int* v = zeros<int>(64);
  EXPECT_OK(cudaFree(v));
  zeros<int>(64);
  return v;
}

#define EXPECT_FAULTS(kernel)                                         \
  EXPECT_FAULT(kernel<<<1, 32>>>(nullptr, 0, zeros<int>(64)));        \
  EXPECT_FAULT(kernel<<<1, 32>>>(freed(), 0, zeros<int>(64)));        \
  EXPECT_FAULT(kernel<<<1, 32>>>(on_heap.data(), 0, zeros<int>(64))); \
  EXPECT_FAULT(kernel<<<1, 32>>>(zeros<int>(64), 1L << 32, zeros<int>(64)))

int* among_others(int count) {
  int* all[9];
  for (int*& v : all) v = zeros<int>(count);
  return all[4];
}

void check_that_other_allocations_hide_nothing() {
  for (const long at : {-20000, -9000, 9000, 20000}) EXPECT_FAULT(store_one<<<1, 1>>>(among_others(16), at, nullptr));
  EXPECT_FAULT(store_one<<<1, 1>>>(among_others(1 << 18), 3 << 17, nullptr));
  int* stale = nullptr;
  int* fresh = nullptr;
  EXPECT_OK(cudaMalloc(&stale, 100 << 20));
  EXPECT_OK(cudaFree(stale));
  EXPECT_OK(cudaMalloc(&fresh, 100 << 20));
  EXPECT_FAULT(store_one<<<1, 1>>>(stale, 0, nullptr));
}

void check_a_forked_child() {
  int* const v = zeros<int>(1 << 16);
  store<<<64, 1024>>>(v, 0, nullptr);
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    store<<<64, 1024>>>(v, 1024, nullptr);
    EXPECT_VALUES(v, std::vector<int>(2048, 1));
    std::exit(failures);
  }
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  EXPECT_VALUES(v + 1023, std::vector<int>{1, 0});
}

int main() {
  std::vector<int> on_heap(64);
  EXPECT_FAULTS(store);
  EXPECT_FAULTS(store_one);
  EXPECT_FAULTS(load);
  EXPECT_FAULTS(load_one);
  EXPECT_FAULTS(gather);
  EXPECT_FAULTS(update);
  EXPECT_FAULTS(one_lane);
  EXPECT_FAULTS(invariant);
  EXPECT_FAULTS(invariant_in_branch);
  EXPECT_FAULTS(endless);
  int on_stack = 0;
  EXPECT_FAULT(in_struct<<<1, 1>>>({&on_stack}));
  EXPECT_FAULT(in_memory<<<1, 1>>>(zeros<int*>(1)));
  EXPECT_FAULT(wrapped<<<1, 32>>>(zeros<int>(32)));
  EXPECT_FAULT(unsized<<<1, 32>>>());
  EXPECT_FAULT(past_shared<<<1, 32>>>(zeros<int>(32), 1 << 20));
  EXPECT(on_stack == 0 && on_heap == std::vector<int>(64));
  check_that_other_allocations_hide_nothing();
  check_a_forked_child();
  return failures != 0;
}
