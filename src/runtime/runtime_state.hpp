// What lies behind a `Runtime`.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "device/device.hpp"
#include "device/fork.hpp"
#include "runtime/pending_work.hpp"
#include "spry/runtime.hpp"
#include "support/refusal.hpp"

namespace spry {

class RuntimeState : public std::enable_shared_from_this<RuntimeState> {
 public:
  explicit RuntimeState(std::shared_ptr<device::Device> device) : device_(std::move(device)) {}
  RuntimeState(const RuntimeState&) = delete;
  RuntimeState& operator=(const RuntimeState&) = delete;
  ~RuntimeState();

  static Runtime wrap(std::shared_ptr<device::Device> device) {
    return Runtime(std::make_shared<RuntimeState>(std::move(device)));
  }
  static const std::shared_ptr<RuntimeState>& of(const Runtime& runtime) { return runtime.state_; }
  [[nodiscard]] Runtime handle() { return Runtime(shared_from_this()); }
  [[nodiscard]] Completion completion_of(std::shared_ptr<device::Submission> submission) {
    return {shared_from_this(), std::move(submission)};
  }

  /// Refuses a GPU that the parent process opened.
  [[nodiscard]] device::Device& device() const;
  [[nodiscard]] const DeviceInfo& info() const { return device_->info(); }
  [[nodiscard]] bool is_inherited_gpu() const { return home_.is_inherited() && info().kind != DeviceKind::cpu; }
  [[nodiscard]] const DeviceLimits& limits() const { return device_->info().limits; }
  [[nodiscard]] PendingWork& pending() { return pending_; }

  /// Queues one command, whose failure will be thrown by `target`.
  void submit(device::Command command, PendingWork& target);

  /// For a texture that is bound without one.
  std::shared_ptr<device::Sampler> default_sampler(Filter filter, bool compare);

  /// A companion is a CPU runtime that takes the kernels which this one cannot, and the compute shaders too if `cpu`
  /// is among the preferred devices. It is opened when the first comes.
  void allow_companion(RuntimeOptions options);
  /// Null where none is allowed.
  std::shared_ptr<RuntimeState> open_companion();
  /// Null until it is opened.
  std::shared_ptr<RuntimeState> companion();
  /// What `here` gives or, if that is refused, what `there` gives for a companion that takes shaders. Where both are
  /// refused, the error is the first.
  template <class Here, class There>
  auto or_on_companion(const Here& here, const There& there) {
    try {
      return here();
    } catch (const Error& error) {
      if (!companion_takes_shaders_ || !is_refusal(error.kind())) throw;
      try {
        return there(open_companion()->handle());
      } catch (const Error& second) {
        if (!is_refusal(second.kind())) throw;
      }
      throw;
    }
  }

  /// Opens the next preferred device. Empty for an adopted one.
  std::function<std::optional<Runtime>()> open_fallback;

 private:
  std::shared_ptr<device::Device> device_;
  device::HomeProcess home_;
  PendingWork pending_;
  std::mutex mutex_;
  std::array<std::shared_ptr<device::Sampler>, 4> default_samplers_;
  std::optional<RuntimeOptions> companion_options_;
  std::shared_ptr<RuntimeState> companion_;
  bool companion_takes_shaders_ = false;  // Set before the runtime is shared.
};

}  // namespace spry
