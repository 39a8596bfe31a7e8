// What lies behind programs, compute pipelines and frames.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/binder.hpp"
#include "runtime/runtime_state.hpp"

namespace spry {

class ProgramState {
 public:
  ProgramState(std::shared_ptr<RuntimeState> runtime, Module module)
      : runtime_(std::move(runtime)), module_(std::move(module)) {}

  static Program create(const Runtime& runtime, const Module& module);

  [[nodiscard]] const Module& module() const { return module_; }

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
  std::mutex mutex_;
  std::vector<std::pair<ComputeOptions, ComputePipeline>> compute_pipelines_;
  std::vector<KnownRenderPipeline> render_pipelines_;
};

class ComputeState {
 public:
  static ComputePipeline create(const std::shared_ptr<RuntimeState>& runtime,
                                const device::ComputeDescription& description);
  static const std::shared_ptr<const ComputeState>& of(const ComputePipeline& pipeline) { return pipeline.state_; }

  /// Refuses more than the device can dispatch.
  [[nodiscard]] std::array<std::uint32_t, 3> group_counts(const Grid& grid) const;
  void record(const Sources& sources, const std::array<std::uint32_t, 3>& groups, Batch& batch) const;

  std::shared_ptr<RuntimeState> runtime;
  device::Shader shader;
  std::shared_ptr<const Binder> binder;
  std::shared_ptr<device::ComputePipeline> pipeline;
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
