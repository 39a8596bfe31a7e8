// A sum by warp shuffles: each warp sums its lanes, the first warp sums the warps, and each block adds to the total.
#include <numeric>

#include "compare.cuh"

__device__ float warp_sum(float value) {
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down_sync(0xFFFFFFFF, value, step);
  return value;
}

__global__ void sum(const float* values, int count, float* total) {
  __shared__ float of_warp[32];
  float own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) own += values[i];

  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  own = warp_sum(own);
  if (lane == 0) of_warp[warp] = own;
  __syncthreads();
  if (warp != 0) return;
  own = warp_sum(lane < blockDim.x / warpSize ? of_warp[lane] : 0);
  if (lane == 0) atomicAdd(total, own);
}

int main() {
  // Small whole numbers add exactly in any order.
  std::vector<float> values(1'000'003);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i % 11;

  float* total = upload(std::vector<float>{0});
  sum<<<24, 256>>>(upload(values), values.size(), total);
  return compare("warp reduction", total, {std::accumulate(values.begin(), values.end(), 0.0f)}, 0);
}
