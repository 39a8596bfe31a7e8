// What device code can call: warp operations, barriers, atomics, intrinsics, maths, halves and the heap.
#include <cooperative_groups.h>
#include <cuComplex.h>
#include <cuda_fp16.h>

#include <algorithm>

#include "check.cuh"

namespace cg = cooperative_groups;
using ull = unsigned long long;

/// Two expressions of a thread's index `i`: one for the device and one for the host.
#define EXPECT_SAME(type, threads, device, host)                                    \
  EXPECT_VALUES(on_device<type>(threads, [=] __device__(int i) { return device; }), \
                on_host<type>(threads, [=](int i) { return host; }))

void warps() {
  EXPECT_SAME(int, 70, __shfl_sync(~0U, i, 3) * 10000 + __shfl_up_sync(~0U, i, 2, 8) * 100 + __shfl_xor(i, 1),
              (i / 32 * 32 + 3) * 10000 + (i % 8 < 2 ? i : i - 2) * 100 + (i ^ 1));
  EXPECT_SAME(double, 64, __shfl_down_sync(~0U, i + 0.1, 5, 16), (i % 16 < 11 ? i + 5 : i) + 0.1);
  EXPECT_SAME(unsigned, 40, i % 2 ? __activemask() : __ballot_sync(0x55555555, i % 4 == 0),
              (i % 2 ? 0xAAAAAAAA : 0x11111111) & (i < 32 ? ~0U : 0xFF));
  EXPECT_SAME(int, 64, __any_sync(~0U, i == 40) + 2 * __all_sync(~0U, i < 50), i < 32 ? 2 : 1);
  EXPECT_SAME(unsigned, 32, __match_any_sync(~0U, i / 4) + __reduce_add_sync(~0U, i), (15U << i / 4 * 4) + 496);
  EXPECT_SAME(int, 100, __syncthreads_count(i % 3 == 0) * 4 + __syncthreads_or(i == 99) * 2 + __syncthreads_and(i),
              138);

  const auto tiles = [] __device__(int i) {
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    const int sum = cg::reduce(tile, i, cg::plus<int>()) + tile.ballot(i % 8 == 1) * 1000;
    return i % 3 != 0 ? sum : cg::coalesced_threads().shfl(i, 1);
  };
  EXPECT_VALUES(on_device<int>(32, tiles), on_host<int>(32, [](int i) { return i % 3 ? i / 8 * 64 + 2028 : 3; }));

  // Only the first lane sets `start`.
  int* counter = upload<int>({100});
  const auto claim = [=] __device__(int i) {
    int start;
    if (i == 0) start = atomicAdd(counter, 32);
    return __shfl_sync(~0U, start, 0) + i;
  };
  EXPECT_VALUES(on_device<int>(32, claim), on_host<int>(32, [](int i) { return 100 + i; }));
  EXPECT_VALUES(counter, {132});

  const auto in_step = [] __device__(int i) {
    __shared__ int partial[64];
    partial[i] = i;
    __syncthreads();
    volatile int* shared = partial;
    for (int step = 32; i < 32 && step > 0; step /= 2) shared[i] += shared[i + step];
    __syncthreads();
    return partial[0];
  };
  EXPECT_VALUES(on_device<int>(64, in_step), {2016, 2016});
}

struct Totals {
  int sum, least, swapped, lock, guarded;
  unsigned bits, up, down;
  ull wide, widest;
  float real;
  double precise;
  __half half;
};

__global__ void accumulate(Totals* totals) {
  __shared__ int of_block;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) of_block = 0;
  __syncthreads();
  atomicSub(&of_block, i);
  atomicMin(&totals->least, 50 - i);
  atomicOr(&totals->bits, 1U << i % 20);
  atomicInc(&totals->up, 6);
  atomicDec(&totals->down, 6);
  atomicAdd(&totals->wide, 1ULL << 40);
  atomicMax(&totals->widest, (ull)i << 56);
  atomicAdd(&totals->real, 0.5f);
  atomicAdd(&totals->precise, 0.25);
  atomicAdd(&totals->half, __half(1));
  if (atomicCAS(&totals->swapped, 0, 1) == 0) atomicAdd(&totals->sum, 1'000'000);
  __syncthreads();
  if (threadIdx.x != 0) return;
  atomicAdd(&totals->sum, of_block);
  while (atomicCAS(&totals->lock, 0, 1) != 0) {
  }
  __threadfence();
  ++totals->guarded;
  __threadfence();
  atomicExch(&totals->lock, 0);
}

void atomics() {
  Totals* totals;
  EXPECT_OK(cudaMallocManaged(&totals, sizeof *totals));
  *totals = {};
  accumulate<<<4, 50>>>(totals);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT(totals->sum == 1'000'000 - 19900 && totals->least == -149 && totals->guarded == 4);
  EXPECT(totals->bits == 0xFFFFF && totals->up == 4 && totals->down == 3);
  EXPECT(totals->wide == 200ULL << 40 && totals->widest == 199ULL << 56);
  EXPECT(totals->real == 100 && totals->precise == 50 && __half2float(totals->half) == 200);
}

/// `one` is 1, but the compiler cannot know it.
__global__ void integers(long long* out, int one) {
  const float real = one, nan = sqrtf(-real);
  const long long results[] = {__popc(0xF0F0 * one),
                               __popcll(-1LL * one),
                               __clz(one),
                               __clz(one - 1),
                               __clzll(one),
                               __ffs(8 * one),
                               __ffsll(one - 1),
                               __brev(6 * one),
                               (long long)__brevll(2 * one),
                               __mulhi(-one, 5),
                               __umulhi(-one, 5),
                               (long long)__umul64hi(-1LL * one, 9),
                               __mul24(-3 * one, 0x1000005),
                               __sad(one, 9, 100),
                               __hadd(INT_MAX, 2 + one),
                               __byte_perm(0x03020100, 0x07060504, 0x1357 * one),
                               __funnelshift_l(0xA0000000, 1, 4 * one),
                               __dp4a(-one, 0x01020304, 0),
                               __float2int_rn(2.5f * real),
                               __float2int_ru(2.1f * real),
                               __float2int_rd(-real / 2),
                               __float2int_rz(1e20f * real),
                               __float2uint_rn(-real),
                               __float2int_rn(nan),
                               __double2ll_rz(-1e30 * real),
                               __float_as_int(__fadd_ru(real, 1e-20f)),
                               __float_as_int(__fadd_rz(real, -1e-20f)),
                               __float_as_int(__fdiv_rd(real, 3)),
                               __double2hiint(real),
                               __half_as_ushort(__hfma(__half(real), 2, 0.5)),
                               __half_as_ushort(__high2half(__floats2half2_rn(0, real) * __float2half2_rn(-3))),
                               (long long)cuCimagf(cuCdivf(make_cuComplex(0, 8 * real), make_cuComplex(2, 0))),
                               clock64() != 0};
  memcpy(out, results, sizeof results);
}

void intrinsics() {
  const std::vector<long long> expected{8,          64,         31,         32,         63,
                                        4,          0,          0x60000000, 1LL << 62,  -1,
                                        4,          8,          -15,        108,        (1 << 30) + 1,
                                        0x01030507, 0x1A,       -10,        2,          3,
                                        -1,         INT_MAX,    0,          0,          LLONG_MIN,
                                        0x3F800001, 0x3F7FFFFF, 0x3EAAAAAA, 0x3FF00000, 0x4100,
                                        0xC200,     4,          1};
  long long* out = zeros<long long>(expected.size());
  integers<<<1, 1>>>(out, 1);
  EXPECT_VALUES(out, expected);
  EXPECT_SAME(int, 4, __vsadu4(0x0A000100 + i, 0x01050003) + mul24(i, -2) + (int)cg::thread_block::thread_rank(),
              18 - 2 * i);
}

template <class Real>
__host__ __device__ int evaluate(Real x, Real* out) {
  int power = 0, quotient = 0;
  Real whole = 0;
  const Real y = x + 2;
  const Real results[] = {sin(x),
                          std::cos(x),
                          tan(x),
                          asin(x),
                          acos(x),
                          atan2(x, y),
                          sinh(x),
                          std::tanh(x),
                          acosh(y),
                          exp(x),
                          exp2(x),
                          expm1(x),
                          log(y),
                          std::log2(y),
                          log10(y),
                          log1p(x),
                          pow(y, x),
                          Real(pow(x, 3)),
                          std::sqrt(y),
                          cbrt(x),
                          Real(rsqrt(y)),
                          hypot(x, y),
                          std::erf(x),
                          erfc(x),
                          tgamma(y),
                          std::lgamma(y),
                          floor(y),
                          std::ceil(y),
                          round(y),
                          Real(lround(y)),
                          fmod(y, x),
                          remainder(y, x),
                          fabs(-x),
                          std::abs(-x),
                          Real(abs(-int(y))),
                          fmin(x, y),
                          max(x, y),
                          std::min(x, y),
                          copysign(x, -y),
                          fma(x, y, x),
                          ldexp(x, 5),
                          frexp(y, &power),
                          Real(power),
                          std::modf(y, &whole),
                          whole,
                          remquo(y, x, &quotient),
                          Real(quotient & 7),
                          Real(isnan(log(-x))),
                          Real(std::isinf(exp(y * 1000))),
                          Real(signbit(-x)),
                          Real(sqrt(int(y)))};
  memcpy(out, results, sizeof results);
  return sizeof results / sizeof(Real);
}

template <class Real>
__global__ void evaluate_kernel(Real x, Real* out) {
  evaluate(x, out);
}

template <class Real>
void maths(double tolerance) {
  std::vector<Real> expected(64);
  expected.resize(evaluate<Real>(0.7, expected.data()));
  Real* out = zeros<Real>(expected.size());
  evaluate_kernel<Real><<<1, 1>>>(0.7, out);
  EXPECT_VALUES(out, expected, tolerance);
}

void heap() {
  // Far more is taken in all than the heap holds at once.
  const auto churn = [] __device__(int i) {
    int sum = malloc(1ULL << 40) == nullptr;
    for (int round = 0; round < 300; ++round) {
      const int count = 1000 + i;
      volatile int* block = new int[count];
      block[0] = i, block[count - 1] = round;
      __syncthreads();
      sum += block[0] + block[count - 1];
      delete[] block;
    }
    return sum;
  };
  EXPECT_VALUES(on_device<int>(64, churn), on_host<int>(64, [](int i) { return 300 * i + 44851; }));
}

int main() {
  warps();
  atomics();
  intrinsics();
  maths<float>(2e-6);
  maths<double>(1e-14);
  const auto inverses = [] __device__(int i) {
    return erf(erfinv(i / 8.0 - 0.9)) + normcdf(normcdfinv(i / 16.0 + 1e-9));
  };
  EXPECT_VALUES(on_device<double>(16, inverses), on_host<double>(16, [](int i) { return i * 3 / 16.0 - 0.9 + 1e-9; }),
                1e-14);
  heap();
  return failures != 0;
}
