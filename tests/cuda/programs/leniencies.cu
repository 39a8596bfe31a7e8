// What nvcc and NVIDIA's hardware let pass, and clang or C++ does not.
#include <cooperative_groups.h>

#include "check.cuh"

namespace cg = cooperative_groups;

struct Pair {
  int first = 5, second;
};

template <class T, int Size>
struct Row {
  __device__ Row() { items[0] = 1; }
  T items[Size];
};

template <class T>
__global__ void constructed(T* out) {
  __shared__ Pair pairs[1 << 1], single;
  static __shared__ Row<T, 2> rows[2][1];
  __device__ __shared__ int plain;
  const int i = threadIdx.x;
  pairs[i].first = i + 1;
  rows[i][0].items[1] = 10 * (i + 1);
  if (i == 0) single.second = 100, plain = 1000;
  __syncthreads();
#pragma unroll
  out[i] = pairs[1 - i].first + rows[i][0].items[1] + single.second + plain;
}

__global__ void add(int* out, bool twice, Pair pair) { out[threadIdx.x] += pair.first << twice; }

template <class... Arguments>
void launch(void (*kernel)(Arguments...), Arguments... arguments) {
  kernel<<<1, 2>>>(arguments...);
}

__global__ void shifts(long long* out, int by) {
  out[0] = ~0U >> by;
  out[1] = (1U << by) - 1;
  out[2] = -8 >> (by + 1);
  out[3] = 1LL << by;
  out[4] = 1LL << 2 * by;
}

__global__ void parts(unsigned int* out, unsigned int x, unsigned int y) {
  const unsigned int results[] = {__vadd4(x, y),   __vaddus4(x, y),  __vsubss4(x, y), __vmaxs2(x, y),
                                  __vavgs4(x, y),  __vcmpltu4(x, y), __vsadu4(x, y),  __vabs4(x)};
  out[threadIdx.x] = results[threadIdx.x];
}

__global__ void partitions(int* out) {
  const int i = threadIdx.x;
  const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  out[i] = cg::reduce(cg::binary_partition(tile, i % 2), i, cg::plus<int>()) +
           100 * cg::labeled_partition(cg::coalesced_threads(), i / 3).size() + 1000 * tile.match_any(i / 2);
}

main() {
  int* out = zeros<int>(8);
  void (*const kernels[])(int*) = {constructed<int>, partitions};
  kernels[0]<<<1, 2>>>(out);
  launch(add, out, true, Pair{});
  EXPECT_VALUES(out, {1122, 1131});
  kernels[1]<<<1, 8>>>(out);
  EXPECT_VALUES(out, {3302, 3304, 12302, 12304, 3310, 3312, 12210, 12212});

  long long* shifted = zeros<long long>(5);
  shifts<<<1, 1>>>(shifted, 32);
  EXPECT_VALUES(shifted, {0, 0xFFFFFFFF, -1, 1LL << 32, 0});

  unsigned int* words = zeros<unsigned int>(8);
  parts<<<1, 8>>>(words, 0x80FF0102, 0x7F020304);
  EXPECT_VALUES(words, {0xFF010406, 0xFFFF0406, 0x80FDFEFE, 0x7F020304, 0xFF010203, 0x0000FFFF, 258, 0x80010102});
  return failures != 0;
}
