// Compute pipelines, and the work that they queue.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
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

/// How much to dispatch. Zero is legal.
struct Grid {
  std::array<std::uint64_t, 3> size{1, 1, 1};
  bool in_threads = false;  ///< Rather than in groups.
};

inline Grid groups(std::uint64_t x, std::uint64_t y = 1, std::uint64_t z = 1) { return {{x, y, z}, false}; }
/// Rounded up to whole groups.
inline Grid threads(std::uint64_t x, std::uint64_t y = 1, std::uint64_t z = 1) { return {{x, y, z}, true}; }

/// Work that was queued. Dropping the handle neither waits for the work nor stops it.
class SPRY_API Completion {
 public:
  /// Work that is done.
  Completion() = default;
  explicit Completion(std::shared_ptr<device::Submission> submission) : submission_(std::move(submission)) {}

  /// Throws what went wrong.
  void wait() const;
  /// Whether the work ended in time. Throws what went wrong.
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds time) const;
  /// From 0 to 1, where the device can tell.
  [[nodiscard]] std::optional<double> progress() const;

 private:
  std::shared_ptr<device::Submission> submission_;
};

struct ComputeOptions {
  std::string entry;  ///< May be left out when the module has one compute entry.
  std::vector<ConstantValue> constants;
  std::uint32_t subgroup_size = 0;  ///< Zero leaves it to the device.
  bool full_subgroups = false;      ///< Requires that no subgroup is partly filled.
  /// For a kernel, which does not fix its own.
  std::optional<std::array<std::uint32_t, 3>> workgroup_size;

  bool operator==(const ComputeOptions&) const = default;
};

/// One entry of a program, compiled for its runtime's device. Copies share it; it may be used from several threads.
class SPRY_API ComputePipeline {
 public:
  /// Refuses any mistake in the bindings, queues the dispatch and returns.
  Completion run(const Bindings& bindings, const Grid& grid) const;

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
