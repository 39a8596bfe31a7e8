// What lies behind programs, compute pipelines and frames.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/binder.hpp"
#include "runtime/runtime_state.hpp"
#include "runtime/symbols.hpp"

namespace spry {

class ProgramState {
 public:
  ProgramState(std::shared_ptr<RuntimeState> runtime, Module module)
      : runtime_(std::move(runtime)),
        module_(std::move(module)),
        symbols_(std::make_shared<Symbols>(runtime_, module_)) {}

  static Program create(const Runtime& runtime, const Module& module);

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] RuntimeState& runtime() const { return *runtime_; }
  [[nodiscard]] Symbols& symbols() const { return *symbols_; }

  /// An entry of that stage with the constants frozen. The name may be empty where there is just one.
  [[nodiscard]] device::Shader shader(Stage stage, const std::string& name,
                                      std::span<const ConstantValue> constants) const;

  ComputePipeline compute(const ComputeOptions& options);
  /// `fragment` may be this program.
  RenderPipeline render(const std::shared_ptr<ProgramState>& fragment, const RenderState& state);
  void build(const Entry& entry, std::span<const ConstantValue> constants);

 private:
  struct KnownRenderPipeline {
    std::weak_ptr<ProgramState> fragment;
    RenderPipeline pipeline;
  };

  std::shared_ptr<RuntimeState> runtime_;
  Module module_;
  std::shared_ptr<Symbols> symbols_;
  std::mutex mutex_;
  std::vector<std::pair<ComputeOptions, ComputePipeline>> compute_pipelines_;
  std::vector<KnownRenderPipeline> render_pipelines_;
};

class ComputeState {
 public:
  using Sizes = std::array<std::uint32_t, 3>;

  /// The most invocations in a group whose size spry chooses.
  static constexpr std::uint32_t usual_group = 64;

  /// The description's group size is not looked at.
  static ComputePipeline create(const std::shared_ptr<RuntimeState>& runtime,
                                const device::ComputeDescription& description, const std::optional<Sizes>& requested,
                                const std::shared_ptr<Symbols>& symbols);
  static const std::shared_ptr<const ComputeState>& of(const ComputePipeline& pipeline) { return pipeline.state_; }

  [[nodiscard]] const std::string& file() const { return description.shader.module->name(); }
  [[nodiscard]] Bindings by_position(std::span<const Value> values) const;

  /// A dispatch that still lacks its arguments, and has no pipeline if it is empty. Refuses what the device cannot run.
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

  std::optional<Sizes> size_;  // None where each call decides.
  mutable std::mutex mutex_;
  mutable std::map<Sizes, std::shared_ptr<device::ComputePipeline>> variants_;
};

class FrameState {
 public:
  /// Adds its commands to the batch when the frame is submitted.
  using Step = std::function<void(Batch&)>;

  explicit FrameState(std::shared_ptr<RuntimeState> runtime) : runtime_(std::move(runtime)) {}

  static Frame create(const Runtime& runtime) { return Frame(std::make_shared<FrameState>(RuntimeState::of(runtime))); }
  static FrameState& of(const Frame& frame) { return *frame.state_; }

  [[nodiscard]] RuntimeState& runtime() const { return *runtime_; }

  /// Refuses a frame that was submitted, and what another runtime made.
  void require_open(const RuntimeState& owner) const;
  void dispatch(const std::shared_ptr<const ComputeState>& compute, const Bindings& bindings, const Launch& launch);
  void add(Step step) { steps_.push_back(std::move(step)); }
  [[nodiscard]] std::size_t step_count() const { return steps_.size(); }

  /// With a sink, only uploads go to the device's own queue.
  Completion submit(CommandSink sink = {});

 private:
  std::shared_ptr<RuntimeState> runtime_;
  std::vector<Step> steps_;
  bool submitted_ = false;
};

}  // namespace spry
