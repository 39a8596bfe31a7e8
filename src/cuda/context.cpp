#include "cuda/context.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <utility>

#include "spry/error.hpp"

namespace spry::cuda {
namespace {

struct Failure {
  cudaError_t error;
};

struct ErrorRow {
  cudaError_t error;
  const char* name;
  const char* message;
};

constexpr ErrorRow error_rows[] = {
#define SPRY_CUDA_ERROR(name, number, message) {name, #name, message},
#include "spry_cuda/errors.inc"
#undef SPRY_CUDA_ERROR
};

ErrorRow describe(cudaError_t error) {
  const auto* const row = std::ranges::find(error_rows, error, &ErrorRow::error);
  return row != std::end(error_rows) ? *row : ErrorRow{error, "unrecognized error code", ""};
}

thread_local cudaError_t last_error = cudaSuccess;

struct Shared;
Shared& shared();

struct Shared {
  // A child cannot unlock a recursive mutex, which knows its holder by a thread id, so it gets a new one.
  Shared() {
    ::pthread_atfork([] { shared().mutex.lock(); }, [] { shared().mutex.unlock(); },
                     [] {
                       std::construct_at(&shared().mutex);
                       shared().context.forget_printed();
                     });
  }

  std::recursive_mutex mutex;
  Context context;
};

/// Never destroyed, since programs make calls from their own static destructors.
Shared& shared() {
  static Shared& one = *std::make_unique<Shared>().release();
  return one;
}

void write_text(std::string_view text, std::FILE* stream) { std::fwrite(text.data(), 1, text.size(), stream); }

void warn(std::string_view message) {
  write_text(std::string(message) + (message.ends_with('\n') ? "" : "\n"), stderr);
}

/// A code says little and many programs ignore it, so the runtime's own message is shown too.
cudaError_t report(const Error& error) {
  warn(std::string("spry: error: ") + error.what());
  switch (error.kind()) {
    case ErrorKind::program: return cudaErrorInvalidKernelImage;
    case ErrorKind::request: return cudaErrorInvalidValue;
    case ErrorKind::unsupported: return cudaErrorNotSupported;
    default: return cudaErrorUnknown;
  }
}

}  // namespace

void fail(cudaError_t error) { throw Failure{error}; }

const Runtime& Context::runtime() {
  if (runtime_) return *runtime_;
  try {
    return runtime_.emplace(create_runtime(
        {.devices = {"cpu"},
         .log = warn,
         .print = [this](auto text) { keep_printed(text); },
         .flat_addresses = true,
         .find_host_memory = [this](auto address, auto size) { return allocations.in_mirror(address, size); }}));
  } catch (const Error& error) {
    report(error);
    fail(cudaErrorNoDevice);
  }
}

void Context::check_stream(cudaStream_t stream) const {
  if (!is_default(stream)) streams.at(stream);
}

void Context::finish_launch() {
  try {
    runtime().wait();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::stopped) throw;  // Nothing here cancels work, so only a fault stops it.
    report(error);
    fault = cudaErrorIllegalAddress;
  }
}

void Context::synchronise() {
  show_printed();
  fault_is_known = fault != cudaSuccess;
  require(!fault_is_known, fault);
}

void Context::keep_printed(std::string_view text) {
  constexpr std::size_t most_kept = 1 << 20;
  std::unique_lock lock(printed_mutex_);
  printed_ += text;
  if (printed_.size() < most_kept) return;
  lock.unlock();
  show_printed();
}

void Context::show_printed() {
  const std::scoped_lock lock(printed_mutex_);
  for (std::string_view rest = printed_; !rest.empty();) {
    const bool is_error = rest.starts_with(SPRY_ERROR_LINE);
    const std::size_t end = is_error ? std::min(rest.find('\n'), rest.size() - 1) + 1 : rest.find(*SPRY_ERROR_LINE);
    const std::string_view part = rest.substr(0, end);
    write_text(part.substr(is_error ? 1 : 0), is_error ? stderr : stdout);
    rest.remove_prefix(part.size());
  }
  printed_.clear();
}

void Context::reset() {
  show_printed();
  registry.unload();
  static_cast<DeviceState&>(*this) = {};
  last_error = cudaSuccess;
}

cudaError_t call_regardless(const std::function<void(Context&)>& body) {
  try {
    const std::scoped_lock lock(shared().mutex);
    body(shared().context);
    return cudaSuccess;
  } catch (const Failure& failure) {
    return last_error = failure.error;
  } catch (const Error& error) {
    return last_error = report(error);
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    return last_error = report(Error(ErrorKind::internal, std::string("this is a bug in spry: ") + error.what()));
  }
}

cudaError_t call(const std::function<void(Context&)>& body) {
  return call_regardless([&](Context& context) {
    require(!context.fault_is_known, context.fault);
    body(context);
  });
}

}  // namespace spry::cuda

cudaError_t cudaPeekAtLastError() {
  spry::cuda::call([](spry::cuda::Context&) {});  // Brings back a kernel's failure.
  return spry::cuda::last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  spry::cuda::last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) { return spry::cuda::describe(error).name; }

const char* cudaGetErrorString(cudaError_t error) {
  const auto row = spry::cuda::describe(error);
  return *row.message != '\0' ? row.message : row.name;
}
