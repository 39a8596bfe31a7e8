// The calls around the classic ten: memory, copies, objects, streams, events and the device.
#include <cstdint>
#include <string>

#include "check.cuh"

__managed__ int tally = 40;
__device__ __managed__ float weights[3];
__device__ int initial = 6;
surface<void, 2> canvas;
texture<short, 2> pitched_texture;

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void scale(float* values) { values[threadIdx.x] *= atomicAdd(&tally, 1) >= 41 ? 2 : 0; }
__global__ void last_of_shared(int* out, int count) {
  extern __shared__ int shared[];
  shared[count - 1] = 3;
  __syncthreads();
  *out = shared[count - 1];
}

void allocation() {
  int *values = zeros<int>(4), on_stack[8] = {1, 2, 3, 4};
  EXPECT((uintptr_t)values % 256 == 0);
  EXPECT_OK(cudaMemcpy(values, on_stack, 16, cudaMemcpyDefault));
  EXPECT_OK(cudaMemcpy(values + 1, values, 8, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemset(values + 3, 0x1FF, 4));
  add<<<1, 2>>>(values + 1, 10);
  EXPECT_VALUES(values, {1, 11, 12, -1});

  void* none = values;
  EXPECT_ERROR(cudaErrorMemoryAllocation, cudaMalloc(&none, size_t(1) << 60));
  EXPECT_ERROR(cudaErrorMemoryAllocation, cudaMalloc(&none, ~size_t(0)));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpy(values + 1, on_stack, 16, cudaMemcpyHostToDevice));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpy(on_stack, values, 16, cudaMemcpyHostToDevice));
  EXPECT_ERROR(cudaErrorInvalidMemcpyDirection, cudaMemcpy(values, on_stack, 4, cudaMemcpyKind(7)));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemset(on_stack, 0, 4));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaFree(values + 1));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaFreeHost(values));
  EXPECT_OK(cudaFree(values));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaFree(values));
  EXPECT_OK(cudaFree(nullptr));
}

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void host_memory() {
  int *managed, *pinned, *mapped, own[2] = {3, 4};
  EXPECT_OK(cudaMallocManaged(&managed, 8));
  EXPECT_OK(cudaHostAlloc(&pinned, 8, cudaHostAllocMapped));
  EXPECT(type_of(own) == cudaMemoryTypeUnregistered);
  EXPECT_OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  EXPECT_ERROR(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own + 1, 4, 0));
  EXPECT_OK(cudaHostGetDevicePointer(&mapped, own, 0));
  managed[1] = 1, pinned[1] = 2, own[1] = 5;
  for (int* each : {managed, pinned, mapped}) add<<<1, 2>>>(each, 10);
  EXPECT_OK(cudaMemPrefetchAsync(managed, 8, cudaCpuDeviceId));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT(managed[1] == 11 && pinned[1] == 12 && own[0] == 13 && own[1] == 15);
  EXPECT(type_of(managed + 1) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
  EXPECT(type_of(zeros<int>(1)) == cudaMemoryTypeDevice);
  EXPECT_OK(cudaHostUnregister(own));
  EXPECT_ERROR(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own));
  EXPECT_OK(cudaFree(managed));
  EXPECT_OK(cudaFreeHost(pinned));

  weights[2] = 1.5;
  scale<<<1, 2>>>(weights + 1);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT(tally == 43 && weights[2] == 3);
}

void pitched_memory() {
  short *rows, source[2][3] = {{1, 2, 3}, {4, 5, 6}}, back[2][2];
  size_t pitch = 0;
  EXPECT_OK(cudaMallocPitch(&rows, &pitch, sizeof source[0], 2));
  EXPECT_OK(cudaMemcpy2D(rows, pitch, source, 6, 6, 2, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset2D(rows + 2, pitch, 0xFF, 2, 2));
  EXPECT_OK(cudaMemcpy2D(back, 4, rows + 1, pitch, 4, 2, cudaMemcpyDeviceToHost));
  EXPECT(back[0][0] == 2 && back[0][1] == -1 && back[1][0] == 5 && back[1][1] == -1);
  EXPECT_ERROR(cudaErrorInvalidPitchValue, cudaMemcpy2D(back, 2, rows, pitch, 4, 2, cudaMemcpyDeviceToHost));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemset2D(rows, pitch, 0, 2, 3));
  EXPECT_OK(cudaBindTexture2D(nullptr, pitched_texture, rows, 3, 2, pitch));
  EXPECT_VALUES(on_device<int>(3, [] __device__(int i) { return tex2D(pitched_texture, i, 1); }), {4, 5, -1});

  cudaMemcpy3DParms job{};
  char cube[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  EXPECT_OK(cudaMalloc3D(&job.dstPtr, make_cudaExtent(3, 3, 3)));
  EXPECT_OK(cudaMemset3D(job.dstPtr, 9, make_cudaExtent(3, 3, 3)));
  job.srcPtr = make_cudaPitchedPtr(cube, 2, 2, 2);
  job.dstPos = make_cudaPos(1, 0, 1);
  job.extent = make_cudaExtent(2, 2, 2);
  job.kind = cudaMemcpyHostToDevice;
  EXPECT_OK(cudaMemcpy3D(&job));
  EXPECT_VALUES((char*)job.dstPtr.ptr + job.dstPtr.pitch * (2 * 3 + 1), {9, 7, 8});
}

cudaTextureObject_t make_texture(cudaArray_t array, cudaTextureDesc sampler = {}) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureObject_t object = 0;
  EXPECT_OK(cudaCreateTextureObject(&object, &resource, &sampler, nullptr));
  return object;
}

void objects() {
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  EXPECT_OK(cudaMallocArray(&array, &format, 2, 2, cudaArraySurfaceLoadStore));
  EXPECT_OK(cudaBindSurfaceToArray(canvas, array));
  on_device<int>(5, [] __device__(int i) {
    surf2Dwrite(make_uchar4(i, 0, 0, 51 * i), canvas, i % 2 * 4, i / 2, cudaBoundaryModeZero);
    return 0;
  });
  uchar4 column[2];
  EXPECT_OK(cudaMemcpy2DFromArray(column, 4, array, 4, 0, 4, 2, cudaMemcpyDeviceToHost));
  EXPECT(column[0].x == 1 && column[1].w == 153);
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpy2DToArray(array, 4, 1, column, 4, 4, 2, cudaMemcpyHostToDevice));

  cudaTextureDesc sampler{{cudaAddressModeBorder}, cudaFilterModeLinear, cudaReadModeNormalizedFloat, 0, {0, 0, 0, 7}};
  const cudaTextureObject_t smooth = make_texture(array, sampler);
  EXPECT_VALUES(on_device<float>(2, [=] __device__(int i) { return tex2D<float4>(smooth, 1 + 5 * i, 1).w; }), {0.3f, 7},
                1e-6);
  EXPECT_OK(cudaDestroyTextureObject(smooth));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaDestroyTextureObject(smooth));

  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaSurfaceObject_t surface;
  EXPECT_OK(cudaCreateSurfaceObject(&surface, &resource));
  const auto read = [=] __device__(int i) { return surf2Dread<uchar4>(surface, 4 * i, 1, cudaBoundaryModeClamp).x; };
  EXPECT_VALUES(on_device<int>(3, read), {2, 3, 3});

  const unsigned short halves[] = {0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600};
  const cudaChannelFormatDesc half = cudaCreateChannelDescHalf();
  cudaMemcpy3DParms job{.srcPtr = {(void*)halves, 2, 1, 1}, .extent = {1, 1, 6}, .kind = cudaMemcpyHostToDevice};
  EXPECT_OK(cudaMalloc3DArray(&job.dstArray, &half, job.extent, cudaArrayCubemap));
  EXPECT_OK(cudaMemcpy3D(&job));
  const cudaTextureObject_t cube = make_texture(job.dstArray);
  const auto faces = [=] __device__(int i) {
    const float along = i % 2 ? -1 : 1;
    return texCubemap<float>(cube, along * (i / 2 == 0), along * (i / 2 == 1), along * (i / 2 == 2)) +
           10 * tex2DLayered<float>(cube, 0, 0, 5 - i);
  };
  EXPECT_VALUES(on_device<float>(6, faces), {61, 52, 43, 34, 25, 16});
}

void streams_and_events() {
  cudaStream_t stream;
  cudaEvent_t start, end, untimed;
  float time = -1;
  int *values = zeros<int>(1), amount = 4, seen = 0;
  EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  EXPECT_OK(cudaEventCreate(&start));
  EXPECT_OK(cudaEventCreate(&end));
  EXPECT_OK(cudaEventCreate(&untimed, cudaEventDisableTiming));
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, start, end));
  EXPECT_OK(cudaEventRecord(start, stream));
  void* arguments[] = {&values, &amount};
  EXPECT_OK(cudaLaunchKernel(add, 1, 1, arguments, 0, stream));
  EXPECT_OK(cudaMemcpyAsync(&seen, values, 4, cudaMemcpyDeviceToHost, stream));
  EXPECT_OK(cudaLaunchHostFunc(stream, [](void* data) { *(int*)data *= 10; }, &seen));
  EXPECT_OK(cudaEventRecord(end, stream));
  EXPECT_OK(cudaEventRecord(untimed));
  EXPECT_OK(cudaStreamWaitEvent(0, end));
  EXPECT_OK(cudaEventSynchronize(end));
  EXPECT_OK(cudaEventElapsedTime(&time, start, end));
  EXPECT(seen == 40 && time > 0);
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, start, untimed));
  EXPECT_OK(cudaStreamDestroy(stream));
  EXPECT_ERROR(cudaErrorInvalidResourceHandle, cudaStreamSynchronize(stream));
}

void device() {
  cudaDeviceProp properties;
  int warp = 0, *out = zeros<int>(1);
  EXPECT_OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT_OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0));
  EXPECT(warp == 32 && properties.maxThreadsPerBlock == 1024 && properties.multiProcessorCount > 0);
  EXPECT_ERROR(cudaErrorInvalidDevice, cudaSetDevice(1));
  EXPECT(std::string(cudaGetErrorString(cudaErrorInvalidSymbol)) == "invalid device symbol");

  int grid = 0, block = 0;
  EXPECT_OK(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, add, [](int size) { return size * 96; }));
  EXPECT(block == 512 && grid == properties.multiProcessorCount);

  const int most = properties.sharedMemPerBlockOptin;
  last_of_shared<<<1, 1, most>>>(out, most / 4);
  EXPECT_ERROR(cudaErrorInvalidValue, cudaPeekAtLastError());
  EXPECT_OK(cudaFuncSetAttribute(last_of_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  last_of_shared<<<1, 1, most>>>(out, most / 4);
  EXPECT_VALUES(out, {3});

  EXPECT_OK(cudaMemcpyToSymbol(initial, &warp, 4));
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaMemcpyFromSymbol(&warp, initial, 4));
  EXPECT(warp == 6);
}

void older_calls() {
  int devices[] = {0, 1};
  EXPECT_OK(cudaSetValidDevices(devices, 1));
  EXPECT_ERROR(cudaErrorInvalidDevice, cudaSetValidDevices(devices, 2));
  char bus[6];
  EXPECT_OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  EXPECT(strcmp(bus, "0000:") == 0);

  int* cells = nullptr;
  cudaPointerAttributes attributes;
  EXPECT_OK(cudaMallocManaged(&cells, 16));
  EXPECT_OK(cudaPointerGetAttributes(&attributes, cells));
  EXPECT(attributes.isManaged && attributes.memoryType == cudaMemoryTypeDevice);

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t square, column;
  EXPECT_OK(cudaMallocArray(&square, &format, 2, 2));
  EXPECT_OK(cudaMallocArray(&column, &format, 1, 2));
  EXPECT_OK(cudaMemcpyToArray(square, 0, 0, upload<int>({1, 2, 3, 4}), 16, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemcpy2DArrayToArray(column, 0, 0, square, 4, 0, 4, 2));
  EXPECT_ERROR(cudaErrorInvalidValue, cudaMemcpy2DArrayToArray(column, 0, 0, square, 0, 0, 8, 2));
  EXPECT_OK(cudaMemcpyFromArray(cells, column, 0, 0, 8, cudaMemcpyDeviceToDevice));
  EXPECT_VALUES(cells, {2, 4});
}

int main() {
  older_calls();
  EXPECT(tally++ == 40);
  allocation();
  host_memory();
  pitched_memory();
  objects();
  streams_and_events();
  device();
  return failures != 0;
}
