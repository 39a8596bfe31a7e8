// Pointers that are outside their allocations, accesses that must not fault, and memory that the host also uses.
#include <cuda_fp16.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "check.cuh"

constexpr int count = 70;  // The last gang is partly idle.

struct Holder {
  int* pointer;
};

__device__ int* kept;
__managed__ int flags[2];

// Each shape of address has its own code: the same in all lanes, consecutive, strided, likely consecutive, scattered.
__device__ __forceinline__ void touch(int* v, long shift, const int* order, int* out) {
  const int i = threadIdx.x;
  out[i] = v[shift + 3] + v[shift + i] + v[shift + 2 * i + 1] + v[shift + min(i + 1, count - 1)] + v[shift + order[i]];
  __syncthreads();
  v[shift + i] = -i;
  v[shift + count + order[i]] = i;
  atomicAdd(&v[shift + 2 * count], 1);
  v[shift + 2 * count + 1] = 9;
}

__global__ void by_argument(int* v, long shift, const int* order, int* out) { touch(v, shift, order, out); }
__global__ void by_struct(Holder h, long shift, const int* order, int* out) { touch(h.pointer, shift, order, out); }
__global__ void by_variable(long shift, const int* order, int* out) { touch(kept, shift, order, out); }
__global__ void by_memory(int** table, long shift, const int* order, int* out) {
  touch(table[threadIdx.x & 1], shift, order, out);
}

void check_displaced_pointers() {
  constexpr int size = 2 * count + 2;
  std::vector<int> start(size);
  std::iota(start.begin(), start.end(), 0);
  const auto shuffled = [](int i) { return i * 3 % count; };
  const int* order = upload(on_host<int>(count, shuffled));
  std::vector<int> changed = start;
  for (int i = 0; i < count; ++i) changed[i] = -i, changed[count + shuffled(i)] = i;
  changed[2 * count] += count, changed[2 * count + 1] = 9;
  const auto sums =
      on_host<int>(count, [&](int i) { return 3 + i + 2 * i + 1 + std::min(i + 1, count - 1) + shuffled(i); });

  int* const before = zeros<int>(size);
  int* const v = zeros<int>(size);
  int* const after = zeros<int>(size);
  int** const table = zeros<int*>(2);
  for (const long shift : {1L, -long{size}, v - before, v - after - 5, 1L << 20, -(1L << 33)}) {
    int* const displaced = v - shift;
    int* const both[] = {displaced, displaced};
    EXPECT_OK(cudaMemcpy(table, both, sizeof both, cudaMemcpyHostToDevice));
    EXPECT_OK(cudaMemcpyToSymbol(kept, &displaced, sizeof displaced));
    for (int way = 0; way < 4; ++way) {
      int* const out = zeros<int>(count);
      EXPECT_OK(cudaMemcpy(v, start.data(), size * sizeof(int), cudaMemcpyHostToDevice));
      if (way == 0) by_argument<<<1, count>>>(displaced, shift, order, out);
      if (way == 1) by_struct<<<1, count>>>({displaced}, shift, order, out);
      if (way == 2) by_variable<<<1, count>>>(shift, order, out);
      if (way == 3) by_memory<<<1, count>>>(table, shift, order, out);
      EXPECT_VALUES(out, sums);
      EXPECT_VALUES(v, changed);
    }
  }
  EXPECT_VALUES(before, std::vector<int>(size));
  EXPECT_VALUES(after, std::vector<int>(size));
}

struct Large {
  int numbers[200];
};

__global__ void guarded(const int* optional, const int* v, const int* indices, int rounds, int* out) {
  const int i = threadIdx.x;
  int sum = optional != nullptr ? optional[0] : 0;
  for (int round = 0; round < rounds; ++round) {
    if (optional != nullptr && round > 0) sum += optional[i];
    if (indices[i] < count && round > 0) sum += v[indices[i]];
    for (int never = 0; never < rounds - 3; ++never) out[never] += optional[i];
  }
  if (threadIdx.x > 0) sum += v[threadIdx.x - 1];
  out[i] = sum;
}

__global__ void overrun(int* v) { v[threadIdx.x] = v[(int)threadIdx.x - 100] + 1; }
__global__ void clear(Large* large) { *large = {}; }

__global__ void one_based(int** table, int* out) {
  __shared__ int tile[count];
  table[threadIdx.x] = tile - 1;
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = table[count - 1 - threadIdx.x][threadIdx.x + 1];
}

void check_harmless_accesses() {
  const int* ones = upload(std::vector<int>(count, 1));
  const int* indices = upload(on_host<int>(count, [](int i) { return i % 2 != 0 ? 1 << 30 : i; }));
  int* const out = zeros<int>(count);
  guarded<<<1, count>>>(nullptr, ones, indices, 3, out);
  EXPECT_VALUES(out, on_host<int>(count, [](int i) { return (i % 2 != 0 ? 0 : 2) + (i > 0); }));

  int* const few = zeros<int>(4);
  int* const neighbour = zeros<int>(4);
  overrun<<<1, 1024>>>(few);
  EXPECT_VALUES(few, std::vector<int>(4, 1));
  EXPECT_VALUES(neighbour, std::vector<int>(4));
  EXPECT_VALUES(out + 1, std::vector<int>{1});

  int* const large = upload(std::vector<int>(200, 1));
  clear<<<1, 1>>>((Large*)large);
  EXPECT_VALUES(large, std::vector<int>(200));

  one_based<<<1, count>>>(zeros<int*>(count), out);
  EXPECT_VALUES(out, on_host<int>(count, [](int i) { return i; }));
}

__global__ void count_in_last_elements(__half* sum, unsigned char* bytes) {
  __shared__ __half partial;
  if (threadIdx.x == 0) partial = 0.0F;
  __syncthreads();
  atomicAdd(&partial, __half(1.0F));
  atomicAdd((unsigned int*)(bytes + 4), 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, partial);
}

void check_ends_that_are_inside_a_word() {
  unsigned short* const sum = zeros<unsigned short>(1);
  unsigned char* const bytes = zeros<unsigned char>(5);
  count_in_last_elements<<<2, 32>>>((__half*)sum, bytes);
  EXPECT_VALUES(sum, std::vector<unsigned short>{0x5400});  // 64
  EXPECT_VALUES(bytes + 4, std::vector<unsigned char>{64});
}

__global__ void increment(Holder h) { ++h.pointer[threadIdx.x]; }

__global__ void await_host(volatile int* signals, int* registered) {
  signals[0] = 1;
  while (signals[1] == 0) continue;
  registered[0] = flags[0] = 7;
}

void check_the_hosts_memory() {
  static int registered[2] = {1, 2};
  EXPECT_OK(cudaHostRegister(registered, sizeof registered, 0));
  increment<<<1, 2>>>({registered});
  increment<<<1, 2>>>({flags});
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT(registered[0] == 2 && registered[1] == 3 && flags[0] == 1 && flags[1] == 1);

  volatile int* signals = nullptr;
  EXPECT_OK(cudaMallocHost((void**)&signals, 2 * sizeof(int)));
  signals[0] = signals[1] = 0;
  std::thread writer([&] {
    while (signals[0] == 0) std::this_thread::yield();
    registered[1] = flags[1] = 8;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    signals[1] = 1;
  });
  await_host<<<1, 1>>>(signals, registered);
  EXPECT_OK(cudaDeviceSynchronize());
  writer.join();
  EXPECT(registered[0] == 7 && registered[1] == 8 && flags[0] == 7 && flags[1] == 8);
}

__managed__ int first[4096], second[4096], third[4096];

__global__ void number(int* v, int shift) { v[shift + (int)threadIdx.x] = threadIdx.x + 1; }

__global__ void sum_both_ways(const int* begin, const int* end, int* out) {
  out[0] = end - begin;
  for (int i = 1; i <= 4; ++i) out[1] += begin[i - 1] + end[-i];
}

void check_neighbours_on_the_host() {
  static int halves[2][4096], alone[4097];
  for (int* v : {halves[0], halves[1], alone}) EXPECT_OK(cudaHostRegister(v, sizeof halves[0], 0));
  for (int* v : {first, second, third, halves[0], halves[1], alone}) {
    for (const int shift : {1, 3000, -4096, -6000}) {
      std::fill_n(v, 4, 0);
      number<<<1, 4>>>(v - shift, shift);
      EXPECT_OK(cudaDeviceSynchronize());
      EXPECT(v[0] == 1 && v[3] == 4);
    }
    int* const out = zeros<int>(2);
    v[4095] = 100;
    sum_both_ways<<<1, 1>>>(v, v + 4096, out);
    EXPECT_VALUES(out, std::vector<int>{4096, 110});
  }
}

// No barrier and nothing volatile: it counts on the warp's step alone.
__global__ void warp_sum(int width, int* out) {
  __shared__ int partial[32];
  partial[threadIdx.x] = threadIdx.x;
  for (int step = width / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) *out = partial[0];
}

int main() {
  check_displaced_pointers();
  check_harmless_accesses();
  check_ends_that_are_inside_a_word();
  check_the_hosts_memory();
  check_neighbours_on_the_host();
  int* const sum = zeros<int>(1);
  warp_sum<<<1, 32>>>(32, sum);
  EXPECT_VALUES(sum, std::vector<int>{31 * 32 / 2});
  return failures != 0;
}
