// What every device implements. The runtime resolves names and refuses mistakes above this interface, so a device
// sees only slots, bytes and sizes that fit. Every method may be called from any thread. Buffers, pipelines and
// submissions keep alive what they need of their device.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/commands.hpp"
#include "spirv/module.hpp"
#include "spry/device_info.hpp"
#include "spry/findings.hpp"
#include "spry/manifest.hpp"
#include "support/debugging.hpp"

namespace spry::device {

struct DeviceOptions {
  std::function<void(std::string_view)> log;  // May be empty.
  std::uint32_t threads = 0;                  // For the CPU device; zero follows the process's limits.
  bool force_staging = false;  // For a GPU: stages every transfer, even where the host can reach its memory.
  std::function<void(std::string_view)> print;  // May be empty.
  bool is_only_choice = true;                   // Whether it was asked for by name, and alone.
  bool flat_addresses = false;                  // These two are as in `RuntimeOptions`.
  std::function<std::byte*(std::uint64_t, std::uint64_t)> find_host_memory;
};

/// One entry of a validated module whose specialisation constants are frozen.
struct Shader {
  std::shared_ptr<const spirv::Module> module;
  std::shared_ptr<const Manifest> manifest;  // Of the frozen module.
  std::size_t entry_index = 0;

  [[nodiscard]] const Entry& entry() const { return manifest->entries[entry_index]; }
};

struct ComputeDescription {
  Shader shader;
  std::array<std::uint32_t, 3> workgroup_size{};  // The entry's own, or the one chosen for a kernel.
  std::uint32_t subgroup_size = 0;                // Zero leaves it to the device.
  bool full_subgroups = false;
  bool fast_math = false;
  Debugging debug;
};

/// The runtime has checked the stages against each other, the targets against the fragment outputs, and the layouts
/// against the vertex inputs. Stages that use one set and binding agree on its kind.
struct RenderDescription {
  Shader vertex;
  std::optional<Shader> fragment;
  RenderState state;  // Its entries and constants are already applied.
  std::vector<VertexLayout> vertex_layouts;
  bool fast_math = false;
  Debugging debug;
};

class Buffer {
 public:
  virtual ~Buffer() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// What a buffer reference to its first byte holds.
  [[nodiscard]] virtual std::uint64_t address() const = 0;
  /// Before its first use: a checked program that uses bytes which nothing has written is at fault.
  virtual void mark_fresh() const {}
  /// It may be written behind the device's back, so it is not fresh any more.
  virtual void mark_exposed() const {}
};

class ComputePipeline {
 public:
  virtual ~ComputePipeline() = default;
};

class RenderPipeline {
 public:
  virtual ~RenderPipeline() = default;
};

/// Commands that were submitted together.
class Submission {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  virtual ~Submission() = default;
  /// Whether the commands ended, well or badly, before the deadline. Without one it always gives true.
  virtual bool wait(Deadline deadline) = 0;
  /// Once ended: what went wrong, or null.
  [[nodiscard]] virtual std::exception_ptr failure() const = 0;
  /// The share of the work that is done, where the device can tell.
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }
};

class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual Counters counters() const = 0;
  /// The capabilities, extensions and features that a module needs and the device lacks, by name.
  [[nodiscard]] virtual std::vector<std::string> lacks(const spirv::Module& module) const = 0;

  /// Zeroed. The size may be zero.
  virtual std::shared_ptr<Buffer> create_buffer(std::uint64_t size) = 0;
  virtual std::shared_ptr<ComputePipeline> create_compute_pipeline(const ComputeDescription& description) = 0;
  /// Zeroed. The device passes the options through `checked`, and refuses a format or usage that it lacks.
  virtual std::shared_ptr<Texture> create_texture(const TextureOptions& options) = 0;
  virtual std::shared_ptr<Sampler> create_sampler(const SamplerOptions& options) = 0;
  virtual std::shared_ptr<RenderPipeline> create_render_pipeline(const RenderDescription& description) = 0;

  /// Queues commands and returns. All commands of all submissions take effect in order, as if one at a time.
  /// What only the device can know to be wrong is refused here, and then nothing is queued.
  virtual std::shared_ptr<Submission> submit(std::vector<Command> commands) = 0;
  /// Waits for what was submitted earlier, then copies bytes out.
  virtual void read(const Buffer& buffer, std::uint64_t offset, std::span<std::byte> bytes) = 0;
  /// Likewise for texels. `bytes` has the region's size.
  virtual void read_texture(const TextureRegion& region, std::span<std::byte> bytes) = 0;
  /// Makes what is queued or running end soon with a `stopped` failure, as far as the device can.
  virtual void cancel() = 0;
  /// Waits for what was submitted earlier, and gives what checked pipelines have met since the last call.
  virtual std::vector<Finding> take_findings() { return {}; }
};

/// Refuses a pipeline whose group or subgroup size is beyond a device's limits.
void require_within_limits(const ComputeDescription& description, const DeviceInfo& device);

}  // namespace spry::device
