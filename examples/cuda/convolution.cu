// A 5x5 convolution whose filter lies in a constant symbol. Pixels past the edge repeat the edge.
#include "compare.cuh"

constexpr int radius = 2, side = 2 * radius + 1;
__constant__ float filter[side][side];

__host__ __device__ float convolve_at(const float (*weights)[side], const float* image, int2 size, int x, int y) {
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const int row = min(max(y + dy, 0), size.y - 1), column = min(max(x + dx, 0), size.x - 1);
      sum += weights[dy + radius][dx + radius] * image[row * size.x + column];
    }
  }
  return sum;
}

__global__ void convolve(const float* image, int2 size, float* result) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < size.x && y < size.y) result[y * size.x + x] = convolve_at(filter, image, size, x, y);
}

int main() {
  const int2 size = make_int2(150, 90);
  std::vector<float> image(size.x * size.y), expected(image.size());
  for (size_t i = 0; i < image.size(); ++i) image[i] = i * 37 % 101 / 100.0f;
  float weights[side][side];
  for (int i = 0; i < side * side; ++i) weights[i / side][i % side] = (i + 1) / 325.0f;

  CHECK(cudaMemcpyToSymbol(filter, weights, sizeof weights));
  float* result = upload(expected);
  convolve<<<dim3((size.x + 31) / 32, (size.y + 7) / 8), dim3(32, 8)>>>(upload(image), size, result);

  for (size_t i = 0; i < image.size(); ++i)
    expected[i] = convolve_at(weights, image.data(), size, i % size.x, i / size.x);
  return compare("convolution", result, expected, 1e-5f);
}
