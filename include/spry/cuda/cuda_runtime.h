// CUDA's runtime API over spry: the C functions, their C++ overloads and, under `spry cc`, all that device code calls.
#pragma once
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "vector_functions.h"

#ifdef __CUDACC__
#include "device_atomic_functions.h"
#include "device_functions.h"
#include "device_launch_parameters.h"
#include "math_functions.h"
#include "spry_cuda/c_library.h"
#include "spry_cuda/warp_functions.h"
#include "surface_functions.h"
#include "texture_fetch_functions.h"
#endif

#ifdef __cplusplus
#include "channel_descriptor.h"

template <class T>
cudaError_t cudaSetupArgument(T arg, size_t offset) {
  return ::cudaSetupArgument((const void*)&arg, sizeof(T), offset);
}

template <class T>
cudaError_t cudaLaunch(T* func) {
  return ::cudaLaunch((const void*)func);
}

template <class T>
cudaError_t cudaLaunchKernel(T* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem = 0,
                             cudaStream_t stream = 0) {
  return ::cudaLaunchKernel((const void*)func, gridDim, blockDim, args, sharedMem, stream);
}

template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, T* func) {
  return ::cudaFuncGetAttributes(attr, (const void*)func);
}

template <class T>
cudaError_t cudaFuncSetAttribute(T* func, cudaFuncAttribute attr, int value) {
  return ::cudaFuncSetAttribute((const void*)func, attr, value);
}

template <class T>
cudaError_t cudaFuncSetCacheConfig(T* func, cudaFuncCache config) {
  return ::cudaFuncSetCacheConfig((const void*)func, config);
}

template <class T>
cudaError_t cudaFuncSetSharedMemConfig(T* func, cudaSharedMemConfig config) {
  return ::cudaFuncSetSharedMemConfig((const void*)func, config);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, T func, int blockSize,
                                                          size_t dynamicSMemSize) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (const void*)func, blockSize, dynamicSMemSize);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, T func, int blockSize,
                                                                   size_t dynamicSMemSize, unsigned int) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (const void*)func, blockSize, dynamicSMemSize);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* minGridSize, int* blockSize, T func, size_t dynamicSMemSize = 0,
                                               int blockSizeLimit = 0) {
  if (!minGridSize || !blockSize) return cudaErrorInvalidValue;
  *blockSize = blockSizeLimit > 0 && blockSizeLimit < 1024 ? blockSizeLimit : 1024;
  int processors = 0;
  ::cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  const cudaError_t error =
      ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(minGridSize, (const void*)func, *blockSize, dynamicSMemSize);
  *minGridSize *= processors;
  return error;
}

template <class SharedBytes, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* minGridSize, int* blockSize, T func,
                                                           SharedBytes sharedBytes, int blockSizeLimit = 0) {
  for (int size = blockSizeLimit > 0 && blockSizeLimit < 1024 ? blockSizeLimit : 1024;; size -= 32) {
    const cudaError_t error =
        ::cudaOccupancyMaxPotentialBlockSize(minGridSize, blockSize, func, sharedBytes(size), size);
    if (error != cudaSuccess || *minGridSize != 0 || size <= 32) return error;
  }
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned int flags) {
  return ::cudaEventCreateWithFlags(event, flags);
}

template <class T>
cudaError_t cudaMalloc(T** devPtr, size_t size) {
  return ::cudaMalloc((void**)devPtr, size);
}

template <class T>
cudaError_t cudaMallocAsync(T** devPtr, size_t size, cudaStream_t stream) {
  return ::cudaMallocAsync((void**)devPtr, size, stream);
}

template <class T>
cudaError_t cudaMallocPitch(T** devPtr, size_t* pitch, size_t width, size_t height) {
  return ::cudaMallocPitch((void**)devPtr, pitch, width, height);
}

template <class T>
cudaError_t cudaMallocManaged(T** devPtr, size_t size, unsigned int flags = cudaMemAttachGlobal) {
  return ::cudaMallocManaged((void**)devPtr, size, flags);
}

template <class T>
cudaError_t cudaMallocHost(T** ptr, size_t size, unsigned int flags = 0) {
  return ::cudaHostAlloc((void**)ptr, size, flags);
}

template <class T>
cudaError_t cudaHostAlloc(T** ptr, size_t size, unsigned int flags) {
  return ::cudaHostAlloc((void**)ptr, size, flags);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** devPtr, void* hostPtr, unsigned int flags) {
  return ::cudaHostGetDevicePointer((void**)devPtr, hostPtr, flags);
}

namespace spry_cuda {

template <class T>
const void* symbol_key(const T& symbol) {
  return (const void*)__builtin_addressof(symbol);
}

}  // namespace spry_cuda

template <class T>
cudaError_t cudaGetSymbolAddress(void** devPtr, const T& symbol) {
  return ::cudaGetSymbolAddress(devPtr, spry_cuda::symbol_key(symbol));
}

template <class T>
cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return ::cudaGetSymbolSize(size, spry_cuda::symbol_key(symbol));
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* src, size_t count, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol(spry_cuda::symbol_key(symbol), src, count, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* dst, const T& symbol, size_t count, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(dst, spry_cuda::symbol_key(symbol), count, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* src, size_t count, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return ::cudaMemcpyToSymbolAsync(spry_cuda::symbol_key(symbol), src, count, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const T& symbol, size_t count, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return ::cudaMemcpyFromSymbolAsync(dst, spry_cuda::symbol_key(symbol), count, offset, kind, stream);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Type, Mode>& tex, const void* devPtr,
                            const cudaChannelFormatDesc& desc, size_t size = UINT_MAX) {
  return ::cudaBindTexture(offset, &tex, devPtr, &desc, size);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Type, Mode>& tex, const void* devPtr,
                            size_t size = UINT_MAX) {
  return ::cudaBindTexture(offset, &tex, devPtr, &tex.channelDesc, size);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Type, Mode>& tex, const void* devPtr,
                              const cudaChannelFormatDesc& desc, size_t width, size_t height, size_t pitch) {
  return ::cudaBindTexture2D(offset, &tex, devPtr, &desc, width, height, pitch);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Type, Mode>& tex, const void* devPtr, size_t width,
                              size_t height, size_t pitch) {
  return ::cudaBindTexture2D(offset, &tex, devPtr, &tex.channelDesc, width, height, pitch);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToArray(const texture<T, Type, Mode>& tex, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& desc) {
  return ::cudaBindTextureToArray(&tex, array, &desc);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToArray(const texture<T, Type, Mode>& tex, cudaArray_const_t array) {
  cudaChannelFormatDesc desc;
  const cudaError_t error = ::cudaGetChannelDesc(&desc, array);
  return error == cudaSuccess ? ::cudaBindTextureToArray(&tex, array, &desc) : error;
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaUnbindTexture(const texture<T, Type, Mode>& tex) {
  return ::cudaUnbindTexture(&tex);
}

template <class T, int Type, cudaTextureReadMode Mode>
cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const texture<T, Type, Mode>& tex) {
  return ::cudaGetTextureAlignmentOffset(offset, &tex);
}

template <class T, int Type>
cudaError_t cudaBindSurfaceToArray(const surface<T, Type>& surf, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& desc) {
  return ::cudaBindSurfaceToArray(&surf, array, &desc);
}

template <class T, int Type>
cudaError_t cudaBindSurfaceToArray(const surface<T, Type>& surf, cudaArray_const_t array) {
  cudaChannelFormatDesc desc;
  const cudaError_t error = ::cudaGetChannelDesc(&desc, array);
  return error == cudaSuccess ? ::cudaBindSurfaceToArray(&surf, array, &desc) : error;
}

#endif
