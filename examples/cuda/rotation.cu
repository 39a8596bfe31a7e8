// An image rotated about its centre through a texture reference, with a linear filter and wrapping coordinates.
#include "compare.cuh"

constexpr int width = 128, height = 96;
texture<float, cudaTextureType2D, cudaReadModeElementType> source;

/// The normalised coordinates that a pixel of the result comes from.
__host__ __device__ float2 origin_of(int x, int y, float angle) {
  const float u = (x + 0.5f) / width - 0.5f, v = (y + 0.5f) / height - 0.5f;
  return make_float2(u * cosf(angle) - v * sinf(angle) + 0.5f, v * cosf(angle) + u * sinf(angle) + 0.5f);
}

__global__ void rotate(float* result, float angle) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float2 origin = origin_of(x, y, angle);
  result[y * width + x] = tex2D(source, origin.x, origin.y);
}

float sample_on_host(const std::vector<float>& image, float2 at) {
  const float x = at.x * width - 0.5f, y = at.y * height - 0.5f;
  const int left = std::floor(x), top = std::floor(y);
  const auto texel = [&](int column, int row) {
    return image[(row + height) % height * width + (column + width) % width];
  };
  const auto along = [&](int row) { return texel(left, row) + (x - left) * (texel(left + 1, row) - texel(left, row)); };
  return along(top) + (y - top) * (along(top + 1) - along(top));
}

int main() {
  constexpr float angle = 0.5f;
  std::vector<float> image(width * height), expected(image.size());
  for (size_t i = 0; i < image.size(); ++i) image[i] = (i % width / 8 + i / width / 8) % 2;

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray* array = nullptr;
  CHECK(cudaMallocArray(&array, &format, width, height));
  CHECK(cudaMemcpyToArray(array, 0, 0, image.data(), image.size() * sizeof(float), cudaMemcpyHostToDevice));
  source.addressMode[0] = source.addressMode[1] = cudaAddressModeWrap;
  source.filterMode = cudaFilterModeLinear;
  source.normalized = true;
  CHECK(cudaBindTextureToArray(source, array, format));

  float* result = upload(expected);
  rotate<<<dim3(width / 16, height / 16), dim3(16, 16)>>>(result, angle);
  CHECK(cudaUnbindTexture(source));

  for (size_t i = 0; i < image.size(); ++i) expected[i] = sample_on_host(image, origin_of(i % width, i / width, angle));
  // The filter's weights have 8 bits on each axis.
  return compare("rotation", result, expected, 1.1f / 256);
}
