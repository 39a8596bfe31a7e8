// What lies behind a `ComputePipeline`.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/batch.hpp"
#include "runtime/binding/binder.hpp"
#include "runtime/binding/symbols.hpp"

namespace spry {

class ComputeState {
 public:
  using Sizes = std::array<std::uint32_t, 3>;
  /// Makes the same pipeline on another runtime.
  using Rebuild = std::function<ComputePipeline(const Runtime&)>;

  /// The most invocations in a group whose size spry chooses.
  static constexpr std::uint32_t usual_group = 64;

  /// The description's group size is not looked at.
  static ComputePipeline create(const std::shared_ptr<RuntimeState>& runtime,
                                const device::ComputeDescription& description, const std::optional<Sizes>& requested,
                                const std::shared_ptr<Symbols>& symbols, Rebuild rebuild);
  static const std::shared_ptr<const ComputeState>& of(const ComputePipeline& pipeline) { return pipeline.state_; }

  [[nodiscard]] const std::string& file() const { return description.shader.module->name(); }
  [[nodiscard]] Bindings by_position(std::span<const Value> values) const;

  /// A dispatch that lacks the caller's arguments, and has no pipeline if it is empty. Refuses what the device cannot
  /// run.
  [[nodiscard]] device::Dispatch plan(const Launch& launch) const;
  /// Refuses more local memory than the device has.
  void require_room(const device::Arguments& arguments, std::uint64_t shared_bytes) const;
  void record(device::Dispatch planned, device::Arguments arguments, Batch& batch) const;
  [[nodiscard]] Completion run(const Bindings& bindings, const Launch& launch) const;

  std::shared_ptr<RuntimeState> runtime;
  device::ComputeDescription description;
  std::shared_ptr<const Binder> binder;
  std::vector<Symbols::Variable> variables;

 private:
  void require_allowed(const Sizes& size) const;
  [[nodiscard]] Sizes group_size(const Launch& launch) const;
  [[nodiscard]] std::shared_ptr<device::ComputePipeline> variant(const Sizes& size) const;
  [[nodiscard]] std::shared_ptr<device::ComputePipeline> folded_variant() const;
  [[nodiscard]] std::shared_ptr<const ComputeState> on_companion(const Runtime& companion) const;

  Rebuild rebuild_;
  std::optional<Sizes> size_;  // None where each call decides.
  mutable std::mutex mutex_;
  mutable std::map<Sizes, std::shared_ptr<device::ComputePipeline>> variants_;
  mutable std::shared_ptr<device::ComputePipeline> folded_;
  mutable std::shared_ptr<const ComputeState> on_companion_;
};

}  // namespace spry
