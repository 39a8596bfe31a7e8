// Compute pipelines, and the work that they queue.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spry/bindings.hpp"
#include "spry/export.hpp"
#include "spry/manifest.hpp"

namespace spry {

namespace device {
class Submission;
}
class ComputeState;
class RuntimeState;

/// How much to dispatch. Zero is legal.
struct Grid {
  std::array<std::uint64_t, 3> size{1, 1, 1};
  bool in_threads = false;  ///< Rather than in groups.
  /// The axes that were given. A kernel's `get_work_dim` also counts any further one with more than one invocation.
  std::uint32_t dimensions = 1;
};

inline Grid groups(std::uint64_t x) { return {{x, 1, 1}, false, 1}; }
inline Grid groups(std::uint64_t x, std::uint64_t y) { return {{x, y, 1}, false, 2}; }
inline Grid groups(std::uint64_t x, std::uint64_t y, std::uint64_t z) { return {{x, y, z}, false, 3}; }
/// Rounded up to whole groups. A kernel that is given no group size gets one that divides them exactly.
inline Grid threads(std::uint64_t x) { return {{x, 1, 1}, true, 1}; }
inline Grid threads(std::uint64_t x, std::uint64_t y) { return {{x, y, 1}, true, 2}; }
inline Grid threads(std::uint64_t x, std::uint64_t y, std::uint64_t z) { return {{x, y, z}, true, 3}; }

/// What CUDA writes between `<<<` and `>>>`.
struct Launch {
  Grid grid{};
  /// All zero leaves it to the pipeline. Sides that are left out are 1.
  std::array<std::uint32_t, 3> workgroup_size{};
  std::uint64_t shared_bytes = 0;  ///< The size of a kernel's `extern __shared__` array.
};

/// Work that was queued. Dropping the handle does not wait for it. Work may be stopped once no handle is left that
/// keeps its runtime alive.
class SPRY_API Completion {
 public:
  /// Work that is done.
  Completion() = default;

  /// Throws what went wrong.
  void wait() const;
  /// Whether the work ended in time. Throws what went wrong.
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds time) const;
  /// From 0 to 1, where the device can tell.
  [[nodiscard]] std::optional<double> progress() const;

 private:
  friend class RuntimeState;
  Completion(std::shared_ptr<RuntimeState> runtime, std::shared_ptr<device::Submission> submission)
      : runtime_(std::move(runtime)), submission_(std::move(submission)) {}

  std::shared_ptr<RuntimeState> runtime_;
  std::shared_ptr<device::Submission> submission_;
};

struct ComputeOptions {
  std::string entry{};  ///< May be left out when the module has one compute entry or kernel.
  std::vector<ConstantValue> constants{};
  std::uint32_t subgroup_size = 0;  ///< Zero leaves it to the device.
  bool full_subgroups = false;      ///< Requires that no subgroup is partly filled.
  /// For a kernel that does not fix its own. Without one, code is compiled for each size that a call needs.
  std::optional<std::array<std::uint32_t, 3>> workgroup_size{};

  bool operator==(const ComputeOptions&) const = default;
};

/// One entry of a program, compiled for its runtime's device. Copies share it; it may be used from several threads.
class SPRY_API ComputePipeline {
 public:
  /// Refuses any mistake in the bindings, queues the dispatch and returns.
  Completion run(const Bindings& bindings, const Grid& grid) const;

  /// Likewise, with a kernel's arguments in order. A shader takes the bindings that it uses by their numbers, and then
  /// each member of its push constants.
  template <class... Arguments>
  Completion launch(const Launch& shape, const Arguments&... arguments) const {
    return launch_values(shape, std::array<Value, sizeof...(Arguments)>{Value(arguments)...});
  }
  Completion launch_values(const Launch& shape, std::span<const Value> arguments) const;
  /// With a kernel's arguments as `Binding::argument` places them. A pointer is an address that `Memory` gave, and a
  /// `local` one is a size in bytes.
  Completion launch_bytes(const Launch& shape, std::span<const std::byte> block) const;

  /// With the specialisation constants applied.
  [[nodiscard]] const Manifest& manifest() const;
  [[nodiscard]] const Entry& entry() const;
  [[nodiscard]] Parameters parameters() const;

 private:
  friend class ComputeState;
  explicit ComputePipeline(std::shared_ptr<const ComputeState> state) : state_(std::move(state)) {}

  std::shared_ptr<const ComputeState> state_;
};

}  // namespace spry
