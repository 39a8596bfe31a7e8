// The state behind the API, and the frame around each call.
//
// Every call runs to its end under one lock, a launch too. That is one of the orders that streams allow, and it lets
// the host touch managed and mapped memory at any time.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cuda/allocations.hpp"
#include "cuda/registry.hpp"
#include "spry/runtime.hpp"

struct CUstream_st {  // NOLINT(readability-identifier-naming): CUDA's name.
  unsigned flags = 0;
};

struct CUevent_st {  // NOLINT(readability-identifier-naming): CUDA's name.
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

struct cudaArray {  // NOLINT(readability-identifier-naming): CUDA's name.
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  ///< As it was given, with zero for an absent axis.
  unsigned flags = 0;
  std::byte* texels = nullptr;  ///< An allocation, without padding.
};

namespace spry::cuda {

/// Ends the call with this error.
[[noreturn]] void fail(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) fail(error);
}

/// What an argument points to.
template <class T>
T& pointee(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

/// Fails where the product overflows.
inline std::size_t product(std::size_t first, std::size_t second, cudaError_t error = cudaErrorInvalidValue) {
  std::size_t result = 0;
  require(!__builtin_mul_overflow(first, second, &result), error);
  return result;
}

/// Objects that a program holds by pointer, which may be stale or wild.
template <class Object>
class Handles {
 public:
  Object* add(Object object) {
    auto owned = std::make_unique<Object>(std::move(object));
    Object* const handle = owned.get();
    objects_.emplace(handle, std::move(owned));
    return handle;
  }

  Object& at(const Object* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return *found->second;
  }

  void remove(const Object* handle) { require(objects_.erase(handle) == 1, cudaErrorInvalidResourceHandle); }

 private:
  std::map<const Object*, std::unique_ptr<Object>> objects_;
};

/// What `cudaDeviceReset` puts back.
struct DeviceState {
  Allocations allocations;
  Handles<CUstream_st> streams;
  Handles<CUevent_st> events;
  Handles<cudaArray> arrays;
  void* heap = nullptr;  ///< For device code's `malloc`, once a module needs it.
  std::map<cudaLimit, std::size_t> limits{
      {cudaLimitStackSize, 1024}, {cudaLimitPrintfFifoSize, 1 << 20}, {cudaLimitMallocHeapSize, 8 << 20}};
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  cudaSharedMemConfig banks = cudaSharedMemBankSizeFourByte;
  /// A kernel's failure. The next call that waits reports it, and then every call until a reset.
  cudaError_t fault = cudaSuccess;
  bool fault_is_known = false;
};

class Context : public DeviceState {
 public:
  Registry registry;

  /// The CPU device, which alone runs kernels. It starts on first use.
  const Runtime& runtime();
  void* allocate(std::size_t size, Use use) { return allocations.add(runtime(), size, use); }
  void check_stream(cudaStream_t stream) const;

  /// Waits for the kernel, and notes an illegal address.
  void finish_launch();
  /// Stands where CUDA would wait for the device: shows what kernels printed, and reports their failure.
  void synchronise();
  void show_printed();
  /// In the child of a fork, since the parent will show it.
  void forget_printed() { printed_.clear(); }
  void reset();

 private:
  void keep_printed(std::string_view text);

  std::optional<Runtime> runtime_;
  std::mutex printed_mutex_;
  std::string printed_;
};

/// Runs a call's body under the lock, and turns what it throws into the result and this thread's last error.
cudaError_t call(const std::function<void(Context&)>& body);
/// Likewise for one that still works after a kernel has failed.
cudaError_t call_regardless(const std::function<void(Context&)>& body);

}  // namespace spry::cuda
