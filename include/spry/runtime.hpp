// Choosing a device, and loading programs for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spry/compute.hpp"
#include "spry/device_info.hpp"
#include "spry/export.hpp"
#include "spry/findings.hpp"
#include "spry/frame.hpp"
#include "spry/memory.hpp"
#include "spry/module.hpp"
#include "spry/render.hpp"
#include "spry/texture.hpp"

namespace spry {

class ProgramState;
class Runtime;
class RuntimeState;

/// A validated module on one runtime. Copies share it, and it may be used from several threads.
class SPRY_API Program {
 public:
  [[nodiscard]] const Module& module() const;
  [[nodiscard]] const Manifest& manifest() const;
  /// The one that loaded it, unless that is the default runtime and sent it to the CPU device.
  [[nodiscard]] Runtime runtime() const;

  /// A kernel's program-scope variable; or a shader's block or member, by the names that bindings take. From then on
  /// the program keeps that block, zeroed at first, for calls that leave it out.
  [[nodiscard]] Memory symbol(std::string_view name) const;
  /// Gives an image or sampler its value for calls that leave it out.
  void bind_texture(std::string_view name, const Value& texture) const;
  void unbind_texture(std::string_view name) const;

  /// Compiles on the first call with these options, and gives the same pipeline after that.
  [[nodiscard]] ComputePipeline compute(const ComputeOptions& options = {}) const;
  [[nodiscard]] ComputePipeline compute(std::string_view entry) const;

  /// Likewise, from its own vertex and fragment entries. Without a vertex entry it draws a full-screen triangle, which
  /// gives a `vec2` from 0 to 1 at location 0. Without a fragment entry it draws only depth and stencil.
  [[nodiscard]] RenderPipeline render(const RenderState& state = {}) const;
  /// From its vertex entry and another program's fragment entry.
  [[nodiscard]] RenderPipeline render(const Program& fragment, const RenderState& state = {}) const;

  /// Compiles one entry of any stage by itself, and throws if the device cannot take it.
  void build(const Entry& entry, std::span<const ConstantValue> constants = {}) const;

 private:
  friend class ProgramState;
  explicit Program(std::shared_ptr<ProgramState> state) : state_(std::move(state)) {}

  std::shared_ptr<ProgramState> state_;
};

/// One device and its queue. Copies share it, it may be used from several threads, and all that it makes keeps it
/// alive.
class SPRY_API Runtime {
 public:
  [[nodiscard]] const DeviceInfo& device() const;
  [[nodiscard]] Counters counters() const;
  /// The capabilities, extensions and features that a module needs and the device lacks, by name.
  [[nodiscard]] std::vector<std::string> lacks(const Module& module) const;
  /// For work that this one has refused: a new runtime with the same options, on the next preferred device that will
  /// do. None after the last, and for an adopted device.
  [[nodiscard]] std::optional<Runtime> fallback() const;

  /// Validates a module, and refuses one that needs what the device lacks.
  [[nodiscard]] Program load(const Module& module) const;
  /// These three take what `Module::load`, `Module::from_source` and `Module::from_words` do.
  [[nodiscard]] Program load(const std::filesystem::path& path, const LoadOptions& options = {}) const;
  [[nodiscard]] Program load_source(std::string_view source, const std::string& name = "shader",
                                    const LoadOptions& options = {}) const;
  [[nodiscard]] Program load_words(std::span<const std::uint32_t> words, const std::string& name = "module",
                                   const LoadOptions& options = {}) const;

  /// Zeroed, though a checked kernel that uses a part which nothing has written gets a finding.
  [[nodiscard]] Memory allocate(std::uint64_t size) const;
  [[nodiscard]] Texture texture(const TextureOptions& options) const;
  [[nodiscard]] Sampler sampler(const SamplerOptions& options = {}) const;
  [[nodiscard]] Frame frame() const;

  /// Waits for all that was queued, and throws the first failure since the last such wait.
  void wait() const;
  /// Makes what is queued or running end soon with a `stopped` error. A Vulkan driver cannot stop a running shader.
  void cancel() const;
  /// Waits for all that was queued, and gives what checked programs have met since the last call, in source order.
  [[nodiscard]] std::vector<Finding> findings() const;

 private:
  friend class RuntimeState;
  explicit Runtime(std::shared_ptr<RuntimeState> state) : state_(std::move(state)) {}

  std::shared_ptr<RuntimeState> state_;
};

struct RuntimeOptions {
  /// In order of preference: `cpu`, `gpu` (any hardware GPU), `vulkan` (hardware first), `vulkan:N` or `webgpu`.
  /// By default the list in `SPRY_DEVICE`, separated by commas, else `gpu` and then `cpu`.
  std::vector<std::string> devices{};
  /// A device that lacks what one of these needs is passed over.
  std::vector<Module> programs{};
  /// Takes the device's warnings and the lines that shaders print, on any thread.
  std::function<void(std::string_view)> log{};
  /// Takes what programs print, byte for byte, in place of `log`.
  std::function<void(std::string_view)> print{};
  /// By default `SPRY_THREADS`, else as many as the process may run.
  std::uint32_t cpu_threads = 0;
  /// Stages every transfer as for a discrete GPU, even where the host can reach the device's memory.
  bool force_staging = false;
  /// Gives kernels on the CPU device a GPU's view of memory, as CUDA does: an address reaches whichever allocation it
  /// is in, and an access that is not near any fails the launch with a `stopped` error.
  bool flat_addresses = false;
  /// With those, it is asked about bytes outside all allocations, on any thread. It gives where they are, or null.
  std::function<std::byte*(std::uint64_t address, std::uint64_t size)> find_host_memory{};
};

/// Takes the first preferred device that will do. Where none will, the error gives each one's reason.
SPRY_API Runtime create_runtime(const RuntimeOptions& options = {});

/// The process's default runtime, made on first use. Unless one device is required, it loads a kernel that its own
/// device cannot take on the CPU device. If that device is among the preferred, it also gets each compute shader,
/// pipeline and call outside a frame that the runtime's own device refuses.
SPRY_API Runtime runtime();
/// These two decide what later calls of `runtime` give. What the earlier runtime made stays usable.
SPRY_API void configure(RuntimeOptions options);
SPRY_API void configure(Runtime replacement);

struct UnavailableDevice {
  std::string id;
  std::string reason;
};

struct DeviceList {
  std::vector<DeviceInfo> available;
  std::vector<UnavailableDevice> unavailable;
};

SPRY_API DeviceList list_devices();

}  // namespace spry
