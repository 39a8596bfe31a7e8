// The calls of a `Runtime`, but for those that make memory and textures, which are in resources/.
#include "runtime/frame_state.hpp"
#include "runtime/module_state.hpp"
#include "runtime/program_state.hpp"

namespace spry {

std::vector<std::string> Runtime::lacks(const Module& module) const {
  return state_->device().lacks(*ModuleState::of(module).runnable());
}

std::optional<Runtime> Runtime::fallback() const {
  return state_->open_fallback ? state_->open_fallback() : std::nullopt;
}

Program Runtime::load(const Module& module) const { return ProgramState::create(*this, module); }

Program Runtime::load(const std::filesystem::path& path, const LoadOptions& options) const {
  return load(Module::load(path, options));
}

Program Runtime::load_source(std::string_view source, const std::string& name, const LoadOptions& options) const {
  return load(Module::from_source(source, name, options));
}

Program Runtime::load_words(std::span<const std::uint32_t> words, const std::string& name,
                            const LoadOptions& options) const {
  return load(Module::from_words(words, name, options));
}

Frame Runtime::frame() const { return FrameState::create(*this); }

const DeviceInfo& Runtime::device() const { return state_->info(); }

Counters Runtime::counters() const { return state_->device().counters(); }

void Runtime::wait() const {
  state_->pending().finish();
  if (const auto companion = state_->companion()) companion->handle().wait();
}

void Runtime::cancel() const {
  state_->device().cancel();
  if (const auto companion = state_->companion()) companion->handle().cancel();
}

std::vector<Finding> Runtime::findings() const {
  // Only the CPU device checks, and only a runtime on another device has a companion.
  const auto companion = state_->companion();
  return (companion ? companion : state_)->device().take_findings();
}

}  // namespace spry
