// The ten classic calls: each one's result, and each of its errors.
#include <thread>

#include "check.cuh"

__constant__ float gains[4] = {1, 2, 3, 4};
__device__ int counter = 5;
static __device__ int known_by_name;
namespace outer {
__device__ double nested[2];
}
int on_the_host;

texture<float> samples;
static texture<uchar2, 1, cudaReadModeNormalizedFloat> bytes;
texture<float, 1> line;
texture<float, 2> plane;
texture<int, 3> volume;
texture<int, 2, cudaReadModeNormalizedFloat> wide_normalised;

struct alignas(16) Wide {
  float value;
};

__global__ void store(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }
extern "C" __global__ void mixed(double* out, char letter, double real, bool flag, short small, Wide wide) {
  out[0] = letter + real + flag + small + wide.value;
}
template <int Factor>
__global__ void scaled(int* out) {
  *out = Factor;
}
__global__ void overloaded(int*) {}
__global__ void overloaded(float*) {}
__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
__global__ void use_symbols(float* out) {
  out[threadIdx.x] = gains[threadIdx.x] * atomicAdd(&counter, 0) + known_by_name;
}
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void fetch(float* out, int first) { out[threadIdx.x] = tex1Dfetch(samples, first + threadIdx.x); }

void configure_store(int* out, int value, dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) {
  EXPECT_OK(cudaConfigureCall(grid, block, shared, stream));
  EXPECT_OK(cudaSetupArgument(&value, sizeof value, sizeof out));
  EXPECT_OK(cudaSetupArgument(out, 0));
}

void launches() {
  int* out = zeros<int>(4);
  configure_store(out, 7, 2, 2);
  configure_store(out, 8, 1, 1);
  EXPECT_OK(cudaLaunch(store));
  EXPECT_VALUES(out, {8, 0, 0, 0});
  std::thread([] { EXPECT_ERROR(cudaErrorMissingConfiguration, cudaLaunch(store)); }).join();
  EXPECT_OK(cudaLaunch((const void*)store));
  EXPECT_VALUES(out, {7, 7, 7, 7});

  int value = 10;
  for (const char* name : {"store", "_Z5storePii", "store(int*, int)"}) {
    configure_store(out, ++value, 1, 1);
    EXPECT_OK(cudaLaunch(name));
    EXPECT_VALUES(out, {value, 7});
  }
  scaled<2><<<1, 1>>>(out + 1);
  configure_store(out, 0, 1, 1);
  EXPECT_OK(cudaLaunch("scaled<2>"));
  EXPECT_VALUES(out, {2, 2});

  double* sum = zeros<double>(1);
  EXPECT_OK(cudaConfigureCall(1, 1));
  EXPECT_OK(cudaSetupArgument(sum, 0));
  EXPECT_OK(cudaSetupArgument('\1', 8));
  EXPECT_OK(cudaSetupArgument(0.5, 16));
  EXPECT_OK(cudaSetupArgument(true, 24));
  EXPECT_OK(cudaSetupArgument(short(-300), 26));
  EXPECT_OK(cudaSetupArgument(Wide{1000}, 32));
  EXPECT_OK(cudaLaunch("mixed"));
  EXPECT_VALUES(sum, {702.5});

  int* values = upload<int>({1, 2, 3});
  EXPECT_OK(cudaConfigureCall(1, 3, 3 * sizeof(int)));
  EXPECT_OK(cudaSetupArgument(values, 0));
  EXPECT_OK(cudaLaunch(reverse));
  EXPECT_VALUES(values, {3, 2, 1});
}

void launch_errors() {
  int* out = zeros<int>(1);
  EXPECT_ERROR(cudaErrorMissingConfiguration, cudaLaunch(store));
  EXPECT_ERROR(cudaErrorMissingConfiguration, cudaSetupArgument(1, 0));

  const void* unknown[] = {"stor", "", "overloaded", nullptr, &on_the_host, (void*)launches, (void*)8};
  for (const void* function : unknown) {
    configure_store(out, 1, 1, 1);
    EXPECT_ERROR(cudaErrorInvalidDeviceFunction, cudaLaunch(function));
    EXPECT_ERROR(cudaErrorMissingConfiguration, cudaLaunch(store));
  }
  const dim3 shapes[][2] = {{0, 1}, {1, 0}, {1, 1025}, {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}, {1U << 31, 1}};
  for (const auto& shape : shapes) {
    configure_store(out, 1, shape[0], shape[1]);
    EXPECT_ERROR(cudaErrorInvalidConfiguration, cudaLaunch(store));
  }
  store<<<1, 2000>>>(out, 1);
  EXPECT_ERROR(cudaErrorInvalidConfiguration, cudaPeekAtLastError());
  configure_store(out, 1, 1, 1, 1 << 20);
  EXPECT_ERROR(cudaErrorInvalidValue, cudaLaunch(store));
  configure_store(out, 1, 1, 1, 0, (cudaStream_t)&on_the_host);
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaLaunch(store));

  EXPECT_OK(cudaConfigureCall(1, 1));
  EXPECT_OK(cudaSetupArgument(out, 0));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaLaunch(store));
  configure_store(out, 1, 1, 1);
  EXPECT_ERROR(cudaErrorInvalidValue, cudaSetupArgument(1, 4093));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaSetupArgument(1, ~size_t(0)));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaSetupArgument(nullptr, 4, 8));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaLaunch(store));
  EXPECT_VALUES(out, {0});
}

void symbols() {
  size_t size = 0;
  EXPECT_OK(cudaGetSymbolSize(&size, gains));
  EXPECT(size == 16);
  const char* name = "counter";
  EXPECT_OK(cudaGetSymbolSize(&size, name));
  EXPECT(size == 4);
  EXPECT_OK(cudaGetSymbolSize(&size, "outer::nested"));
  EXPECT(size == 16);

  void *address = nullptr, *by_name = nullptr;
  EXPECT_OK(cudaGetSymbolAddress(&address, gains));
  EXPECT_OK(cudaGetSymbolAddress(&by_name, "gains"));
  EXPECT(address == by_name);
  EXPECT_VALUES((float*)address, {1, 2, 3, 4});

  const float two[] = {20, 30};
  const int half = 1000;
  float* out = zeros<float>(4);
  EXPECT_OK(cudaMemcpyToSymbol(gains, two, sizeof two, sizeof(float)));
  EXPECT_OK(cudaMemcpyToSymbol("known_by_name", &half, sizeof half));
  use_symbols<<<1, 4>>>(out);
  EXPECT_VALUES(out, {1005, 1100, 1150, 1020});

  float back[2] = {};
  EXPECT_OK(cudaMemcpyToSymbol(gains, out, sizeof(float), 12, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemcpyFromSymbol(back, gains, sizeof back, 8));
  EXPECT(back[0] == 30 && back[1] == 1005);
  EXPECT_OK(cudaMemcpyFromSymbol(out, "gains", sizeof(float), 4, cudaMemcpyDefault));
  EXPECT_VALUES(out, {20, 1100});

  int counted = 0;
  EXPECT_OK(cudaGetSymbolAddress(&address, counter));
  store<<<1, 1>>>((int*)address, 100);
  count<<<3, 50>>>();
  EXPECT_OK(cudaMemcpyFromSymbol(&counted, counter, sizeof counted));
  EXPECT(counted == 250);
}

void symbol_errors() {
  size_t size = 77;
  void* address = &size;
  float values[5] = {9, 9, 9, 9, 9};
  const void* unknown[] = {"gain", "store", nullptr, &on_the_host, &gains[1], zeros<int>(1), (void*)8};
  for (const void* symbol : unknown) {
    EXPECT_ERROR(cudaErrorInvalidSymbol, cudaGetSymbolSize(&size, symbol));
    EXPECT_ERROR(cudaErrorInvalidSymbol, cudaGetSymbolAddress(&address, symbol));
    EXPECT_ERROR(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(symbol, values, 4));
    EXPECT_ERROR(cudaErrorInvalidSymbol, cudaMemcpyFromSymbol(values, symbol, 4));
  }
  EXPECT_ERROR(cudaErrorInvalidSymbol, cudaGetSymbolSize(&size, on_the_host));
  EXPECT(size == 77 && address == &size);
  EXPECT_ERROR(cudaErrorInvalidValue, cudaGetSymbolSize(nullptr, gains));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaGetSymbolAddress(nullptr, gains));

  const size_t ranges[][2] = {{20, 0}, {4, 13}, {0, 17}, {8, ~size_t(0) - 3}};
  for (const auto& range : ranges) {
    EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpyToSymbol(gains, values, range[0], range[1]));
    EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpyFromSymbol(values, gains, range[0], range[1]));
  }
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpyToSymbol(gains, nullptr, 4));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpyFromSymbol(nullptr, gains, 4));
  EXPECT_OK(cudaMemcpyToSymbol(gains, values, 0, 16));
  for (const auto kind : {cudaMemcpyHostToHost, cudaMemcpyDeviceToHost, cudaMemcpyKind(9)}) {
    EXPECT_ERROR(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(gains, values, 4, 0, kind));
  }
  for (const auto kind : {cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyKind(-1)}) {
    EXPECT_ERROR(cudaErrorInvalidMemcpyDirection, cudaMemcpyFromSymbol(values, gains, 4, 0, kind));
  }
  EXPECT(values[0] == 9);
  EXPECT_OK(cudaMemcpyFromSymbol(values, gains, 4));
  EXPECT(values[0] == 1);
}

void linear_textures() {
  float *first = upload<float>({1, 2, 3, 4}), *second = upload<float>({5, 6, 7, 8}), *out = zeros<float>(4);
  size_t offset = 99;
  EXPECT_OK(cudaUnbindTexture(samples));
  EXPECT_OK(cudaBindTexture(&offset, samples, first, 3 * sizeof(float)));
  EXPECT(offset == 0);
  EXPECT_OK(cudaMemset(first + 1, 0, sizeof(float)));
  fetch<<<1, 4>>>(out, 0);
  EXPECT_VALUES(out, {1, 0, 3, 0});

  EXPECT_OK(cudaBindTexture(&offset, samples, second + 1, cudaCreateChannelDesc<float>()));
  EXPECT(offset == sizeof(float));
  fetch<<<1, 4>>>(out, offset / sizeof(float));
  EXPECT_VALUES(out, {6, 7, 8, 0});

  const texture<float> unregistered;
  const cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
  EXPECT_ERROR(cudaErrorInvalidTexture, cudaBindTexture(&offset, unregistered, first));
  EXPECT_ERROR(cudaErrorInvalidTexture, cudaBindTexture(&offset, nullptr, first, &samples.channelDesc));
  EXPECT_ERROR(cudaErrorInvalidTexture, cudaUnbindTexture(unregistered));
  EXPECT_ERROR(cudaErrorInvalidChannelDescriptor, cudaBindTexture(&offset, samples, first, three));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaBindTexture(&offset, samples, &on_the_host));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaBindTexture(nullptr, samples, first + 1));
  EXPECT(offset == sizeof(float));
  fetch<<<1, 2>>>(out, -1);
  EXPECT_VALUES(out, {0, 5});

  EXPECT_OK(cudaUnbindTexture(samples));
  EXPECT_ERROR(cudaErrorInvalidTextureBinding, cudaGetTextureAlignmentOffset(&offset, samples));
  fetch<<<1, 4>>>(out, 0);
  EXPECT_VALUES(out, {0, 0, 0, 0});

  EXPECT_OK(cudaBindTexture(nullptr, bytes, upload<unsigned char>({0, 51, 0, 255})));
  EXPECT_VALUES(on_device<float>(2, [] __device__(int i) { return tex1Dfetch(bytes, i).y; }), {0.2f, 1});
}

template <class T>
cudaArray_t make_array(cudaExtent size, std::vector<T> texels) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaMemcpy3DParms job{};
  EXPECT_OK(cudaMalloc3DArray(&job.dstArray, &format, size));
  job.extent = make_cudaExtent(size.width, max(size.height, 1UL), max(size.depth, 1UL));
  job.srcPtr = make_cudaPitchedPtr(texels.data(), size.width * sizeof(T), size.width, job.extent.height);
  job.kind = cudaMemcpyHostToDevice;
  EXPECT_OK(cudaMemcpy3D(&job));
  return job.dstArray;
}

void array_textures() {
  struct Row {
    bool normalised;
    cudaTextureFilterMode filter;
    cudaTextureAddressMode address;
    std::vector<float> expected;
  };
  // At -1.5, 0, 1.25, 3.75 and 5.5 texels.
  const Row rows[] = {
      {false, cudaFilterModePoint, cudaAddressModeClamp, {10, 10, 20, 40, 40}},
      {false, cudaFilterModePoint, cudaAddressModeWrap, {10, 10, 20, 40, 40}},
      {false, cudaFilterModePoint, cudaAddressModeBorder, {0, 10, 20, 40, 0}},
      {true, cudaFilterModePoint, cudaAddressModeWrap, {30, 10, 20, 40, 20}},
      {true, cudaFilterModePoint, cudaAddressModeMirror, {20, 10, 20, 40, 30}},
      {false, cudaFilterModeLinear, cudaAddressModeClamp, {10, 10, 17.5, 40, 40}},
      {true, cudaFilterModeLinear, cudaAddressModeBorder, {0, 5, 17.5, 30, 0}},
      {true, cudaFilterModeLinear, cudaAddressModeWrap, {30, 25, 17.5, 32.5, 20}},
      {true, cudaFilterModeLinear, cudaAddressModeMirror, {20, 10, 17.5, 40, 30}},
  };
  const cudaArray_t row_array = make_array<float>({4, 0, 0}, {10, 20, 30, 40});
  const float* places = upload<float>({-1.5, 0, 1.25, 3.75, 5.5});
  for (const Row& row : rows) {
    line.normalized = row.normalised;
    line.filterMode = row.filter;
    line.addressMode[0] = row.address;
    EXPECT_OK(cudaBindTextureToArray(line, row_array));
    const float scale = row.normalised ? 0.25 : 1;
    EXPECT_VALUES(on_device<float>(5, [=] __device__(int i) { return tex1D(line, places[i] * scale); }), row.expected);
  }

  const cudaArray_t square = make_array<float>({2, 2, 0}, {0, 1, 10, 11});
  const auto diagonal = [] __device__(int i) { return tex2D(plane, 0.5f + i * 0.25f, 0.5f + i * 0.5f); };
  EXPECT_OK(cudaBindTextureToArray(plane, square, cudaCreateChannelDesc<float>()));
  EXPECT_VALUES(on_device<float>(3, diagonal), {0, 10, 11});
  plane.filterMode = cudaFilterModeLinear;
  EXPECT_VALUES(on_device<float>(3, diagonal), {0, 5.25, 10.5});

  const cudaArray_t cube = make_array<int>({2, 2, 2}, {0, -1, -2, -3, -4, -5, -6, -7});
  EXPECT_OK(cudaBindTextureToArray(volume, cube));
  EXPECT_VALUES(on_device<int>(3, [] __device__(int i) { return tex3D(volume, i == 0, i == 1, i == 2); }),
                {-1, -2, -4});

  volume.filterMode = cudaFilterModeLinear;
  EXPECT_ERROR(cudaErrorInvalidFilterSetting, cudaBindTextureToArray(volume, cube));
  EXPECT_ERROR(cudaErrorInvalidNormSetting, cudaBindTextureToArray(wide_normalised, cube));
  EXPECT_ERROR(cudaErrorInvalidChannelDescriptor,
               cudaBindTextureToArray(plane, square, cudaCreateChannelDesc<float4>()));
  EXPECT_ERROR(cudaErrorInvalidTexture, cudaBindTextureToArray(texture<float, 2>(), square));
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaBindTextureToArray(plane, nullptr));
  EXPECT_OK(cudaFreeArray(square));
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaBindTextureToArray(plane, square));
  EXPECT_VALUES(on_device<float>(3, diagonal), {0, 0, 0});
}

int main() {
  static_assert(cudaErrorInvalidValue == 1 && cudaErrorInvalidConfiguration == 9 && cudaErrorInvalidSymbol == 13 &&
                cudaErrorInvalidTexture == 18 && cudaErrorInvalidMemcpyDirection == 21 &&
                cudaErrorMissingConfiguration == 52 && cudaErrorInvalidDeviceFunction == 98);
  launches();
  launch_errors();
  symbols();
  symbol_errors();
  linear_textures();
  array_textures();
  return failures != 0;
}
