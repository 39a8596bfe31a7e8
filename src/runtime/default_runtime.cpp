#include <pthread.h>

#include <mutex>
#include <optional>

#include "runtime/device_choice.hpp"
#include "runtime/runtime_state.hpp"

namespace spry {
namespace {

struct DefaultRuntime;
DefaultRuntime& default_runtime();

struct DefaultRuntime {
  DefaultRuntime() {
    const auto unlock = [] { default_runtime().mutex.unlock(); };
    ::pthread_atfork([] { default_runtime().mutex.lock(); }, unlock, unlock);
  }

  std::mutex mutex;
  RuntimeOptions options;
  std::optional<Runtime> runtime;
};

DefaultRuntime& default_runtime() {
  // Never destroyed: by the time the process ends, a driver may have been unloaded.
  static DefaultRuntime* const instance = std::make_unique<DefaultRuntime>().release();
  return *instance;
}

}  // namespace

Runtime runtime() {
  DefaultRuntime& shared = default_runtime();
  const std::scoped_lock lock(shared.mutex);
  if (shared.runtime && !RuntimeState::of(*shared.runtime)->is_inherited_gpu()) return *shared.runtime;
  shared.runtime = create_runtime(shared.options);
  if (shared.runtime->device().kind != DeviceKind::cpu && preferred_devices(shared.options).size() > 1) {
    RuntimeState::of(*shared.runtime)->allow_companion(shared.options);
  }
  return *shared.runtime;
}

void configure(RuntimeOptions options) {
  DefaultRuntime& shared = default_runtime();
  const std::scoped_lock lock(shared.mutex);
  shared.options = std::move(options);
  shared.runtime.reset();
}

void configure(Runtime replacement) {
  DefaultRuntime& shared = default_runtime();
  const std::scoped_lock lock(shared.mutex);
  shared.runtime = std::move(replacement);
}

}  // namespace spry
