#include "runtime/runtime_state.hpp"

#include <algorithm>
#include <utility>

#include "runtime/device_choice.hpp"

namespace spry {

RuntimeState::~RuntimeState() {
  if (!is_inherited_gpu()) return;
  // Closing it would wait for the driver's threads, which only the parent has.
  [[maybe_unused]] const auto* abandoned = std::make_unique<decltype(device_)>(device_).release();
}

device::Device& RuntimeState::device() const {
  if (is_inherited_gpu()) home_.refuse_if_inherited();
  return *device_;
}

void RuntimeState::submit(device::Command command, PendingWork& target) {
  std::vector<device::Command> commands;
  commands.push_back(std::move(command));
  const auto submission = device().submit(std::move(commands));
  target.add(submission);
  pending_.add(submission);
}

std::shared_ptr<device::Sampler> RuntimeState::default_sampler(Filter filter, bool compare) {
  const std::scoped_lock lock(mutex_);
  auto& sampler = default_samplers_[(filter == Filter::linear ? 2 : 0) + (compare ? 1 : 0)];
  if (!sampler) {
    sampler = device().create_sampler({.mag_filter = filter,
                                       .min_filter = filter,
                                       .mip_filter = filter,
                                       .compare = compare ? std::optional(Compare::less_equal) : std::nullopt});
  }
  return sampler;
}

void RuntimeState::allow_companion(RuntimeOptions options) {
  const std::scoped_lock lock(mutex_);
  companion_takes_shaders_ = std::ranges::count(preferred_devices(options), "cpu") != 0;
  options.devices = {"cpu"};
  options.programs.clear();
  companion_options_ = std::move(options);
}

std::shared_ptr<RuntimeState> RuntimeState::open_companion() {
  const std::scoped_lock lock(mutex_);
  if (!companion_ && companion_options_) companion_ = of(create_runtime(*companion_options_));
  return companion_;
}

std::shared_ptr<RuntimeState> RuntimeState::companion() {
  const std::scoped_lock lock(mutex_);
  return companion_;
}

}  // namespace spry
