// A matrix product through tiles in shared memory. The sizes need not be multiples of the tile.
#include "compare.cuh"

template <int Tile>
__global__ void multiply(const float* a, const float* b, float* product, int rows, int inner, int columns) {
  __shared__ float a_tile[Tile][Tile];
  __shared__ float b_tile[Tile][Tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;
  float sum = 0;
  for (int start = 0; start < inner; start += Tile) {
    a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
    b_tile[y][x] = start + y < inner && column < columns ? b[(start + y) * columns + column] : 0;
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < rows && column < columns) product[row * columns + column] = sum;
}

int main() {
  constexpr int rows = 100, inner = 75, columns = 130, tile = 16;
  std::vector<float> a(rows * inner), b(inner * columns), expected(rows * columns);
  for (size_t i = 0; i < a.size(); ++i) a[i] = i % 13 - 6.0f;
  for (size_t i = 0; i < b.size(); ++i) b[i] = i % 7 * 0.25f;

  float* product = upload(expected);
  const dim3 grid((columns + tile - 1) / tile, (rows + tile - 1) / tile);
  multiply<tile><<<grid, dim3(tile, tile)>>>(upload(a), upload(b), product, rows, inner, columns);

  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      for (int k = 0; k < inner; ++k) expected[row * columns + column] += a[row * inner + k] * b[k * columns + column];
    }
  }
  return compare("matrix product", product, expected, 0);
}
