// Streams and events. Work is done by the time its call returns, so these have nothing to order or wait for.
#include "cuda/context.hpp"

using namespace spry::cuda;

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call([&](Context& context) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = context.streams.add({flags});
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Context& context) {
    pointee(flags) = is_default(stream) ? cudaStreamDefault : context.streams.at(stream).flags;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Context& context) {
    context.check_stream(stream);
    pointee(priority) = 0;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Context& context) { context.streams.remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    context.synchronise();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call([&](Context& context) {
    context.check_stream(stream);
    context.events.at(event);
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  cudaError_t status = cudaSuccess;
  const cudaError_t error = call([&](Context& context) {
    context.check_stream(stream);
    require(callback != nullptr && flags == 0);
    context.show_printed();
    status = context.fault;
  });
  // Outside the lock, since it may wait for another thread.
  if (error == cudaSuccess) callback(stream, status, data);
  return error;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  if (function == nullptr) return cudaStreamAddCallback(stream, nullptr, nullptr, 0);
  std::pair bound{function, data};
  const auto run = [](cudaStream_t, cudaError_t status, void* erased) {
    const auto& [inner, its_data] = *static_cast<decltype(bound)*>(erased);
    if (status == cudaSuccess) inner(its_data);
  };
  return cudaStreamAddCallback(stream, run, &bound, 0);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* address, size_t size, unsigned) {
  return cudaMemPrefetchAsync(address, size, 0, stream);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& context) {
    require(event != nullptr && flags < 2 * cudaEventInterprocess);
    *event = context.events.add({flags});
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Context& context) { context.events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&](Context& context) {
    context.check_stream(stream);
    context.events.at(event).recorded = std::chrono::steady_clock::now();
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Context& context) {
    context.events.at(event);
    context.synchronise();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&](Context& context) {
    const auto time_of = [&](cudaEvent_t handle) {
      const CUevent_st& event = context.events.at(handle);
      require(event.recorded && (event.flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
      return *event.recorded;
    };
    pointee(milliseconds) = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}
