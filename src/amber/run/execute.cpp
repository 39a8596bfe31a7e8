#include "amber/run/execute.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "amber/run/descriptors.hpp"
#include "amber/run/drawing.hpp"
#include "amber/run/expectations.hpp"
#include "amber/run/shaders.hpp"
#include "support/error.hpp"

namespace spry::amber {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// Cancels a runtime's work from a given time on. It has a thread, since a call may run on its caller's.
class TimeLimit {
 public:
  TimeLimit(const Runtime& runtime, Seconds limit)
      : limit_(std::min<Seconds>(limit, 1e9s)),
        thread_([this, runtime](const std::stop_token& stop) { watch(runtime, stop); }) {}

  void check() const {
    if (expired_) throw Error(ErrorKind::stopped, fmt::format("the script was stopped after {} s", limit_.count()));
  }

 private:
  void watch(const Runtime& runtime, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    for (Seconds pause = limit_; !stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
         pause = 100ms) {
      expired_ = true;
      runtime.cancel();
    }
  }

  Seconds limit_;
  std::atomic<bool> expired_ = false;
  std::jthread thread_;
};

void require_features(const Script& script, const DeviceInfo& device) {
  for (const auto& [line, requirement, name] : script.requirements) {
    if (name.empty() || std::ranges::find(device.features, name) != device.features.end()) continue;
    throw LineError{line, ErrorKind::unsupported,
                    fmt::format("the script needs {}, which {} lacks", requirement, device.id)};
  }
}

/// Each command has ended when `run` returns, so an error belongs to its line.
class Executor {
 public:
  Executor(Script script, const Runtime& runtime, const Options& options)
      : script_(std::move(script)),
        runtime_(runtime),
        memory_(runtime, std::move(script_.buffers)),
        shaders_(script_, runtime, {.target = options.target, .check = options.check}),
        clears_(script_.pipelines.size()) {}

  [[nodiscard]] const std::vector<Block>& blocks() const { return script_.blocks; }

  /// A shader that cannot run ends the script even if no command uses its pipeline.
  void compile_shaders() {
    for (const Pipeline& pipeline : script_.pipelines) {
      for (const auto& [stage, attachment] : pipeline.shaders) shaders_.program(attachment);
    }
  }

  /// What an expectation found wrong, if anything.
  std::string run(const Action& action) {
    return std::visit(
        [&](const auto& each) {
          if constexpr (requires { check(each, memory_); }) {
            return check(each, memory_);
          } else {
            perform(each);
            return std::string();
          }
        },
        action);
  }

 private:
  Arguments arguments(const Pipeline& pipeline, const Parameters& parameters) {
    while (samplers_.size() < script_.samplers.size()) {
      samplers_.push_back(runtime_.sampler(script_.samplers[samplers_.size()]));
    }
    return arguments_for(pipeline, parameters, memory_, samplers_);
  }

  void finish(const Completion& completion, const Arguments& used) {
    for (const auto& [buffer, place] : used.written) memory_.changed(buffer, place);
    completion.wait();
  }

  [[nodiscard]] std::uint32_t subgroup_size(const Attachment& attachment) const {
    const DeviceLimits& limits = runtime_.device().limits;
    if (attachment.subgroup_size == Attachment::least_subgroup) return limits.min_subgroup_size;
    return attachment.subgroup_size == Attachment::greatest_subgroup ? limits.max_subgroup_size
                                                                     : attachment.subgroup_size;
  }

  /// Vulkan forbids requiring full subgroups of a group that they do not divide, yet Khronos's scripts do.
  [[nodiscard]] bool can_fill_subgroups(const Program& program, const Attachment& attachment) const {
    const std::uint32_t required = subgroup_size(attachment);
    const std::uint32_t size = required != 0 ? required : runtime_.device().limits.subgroup_size;
    return std::ranges::none_of(program.manifest().entries, [&](const Entry& entry) {
      return entry.name == attachment.entry && entry.workgroup_size && (*entry.workgroup_size)[0] % size != 0;
    });
  }

  void perform(const Dispatch& dispatch) {
    const Pipeline& pipeline = script_.pipelines[dispatch.pipeline];
    const Attachment& shader = pipeline.shaders.at(Stage::compute);
    const Program& program = shaders_.program(shader);
    const ComputePipeline compute =
        program.compute({.entry = shader.entry,
                         .subgroup_size = subgroup_size(shader),
                         .full_subgroups = shader.full_subgroups && can_fill_subgroups(program, shader)});
    const Arguments used = arguments(pipeline, compute.parameters());
    const auto [x, y, z] = dispatch.groups;
    finish(compute.run(used.bindings, groups(x, y, z)), used);
  }

  void draw(const Pipeline& pipeline, Topology topology, const Geometry& geometry) {
    const RenderState state = state_of(pipeline, memory_, topology);
    const Program& vertex = shaders_.program(pipeline.shaders.at(Stage::vertex));
    const auto fragment = pipeline.shaders.find(Stage::fragment);
    const RenderPipeline render = fragment == pipeline.shaders.end()
                                      ? vertex.render(state)
                                      : vertex.render(shaders_.program(fragment->second), state);
    const Arguments used = arguments(pipeline, render.parameters());
    Frame frame = runtime_.frame();
    RenderPass pass = frame.pass(targets_of(pipeline, memory_, std::nullopt));
    if (pipeline.viewport) pass.viewport(*pipeline.viewport);
    if (pipeline.state.discard) pass.scissor({});
    pass.draw(render, used.bindings, geometry);
    finish(frame.submit(), used);
  }

  void perform(const DrawRectangle& rectangle) {
    const Pipeline& pipeline = script_.pipelines[rectangle.pipeline];
    draw(pipeline, topology_of(rectangle), geometry_of(rectangle, pipeline));
  }

  void perform(const DrawArray& array) {
    const Pipeline& pipeline = script_.pipelines[array.pipeline];
    draw(pipeline, array.topology, geometry_of(array, pipeline, memory_));
  }

  void perform(const SetClear& change) {
    if ((change.depth || change.stencil) && !script_.pipelines[change.pipeline].depth_stencil) {
      bad_program("the pipeline has no depth and stencil buffer to clear");
    }
    ClearValues& values = clears_[change.pipeline];
    values = {change.color.value_or(values.color), change.depth.value_or(values.depth),
              change.stencil.value_or(values.stencil)};
  }

  void perform(const Clear& clear) {
    Frame frame = runtime_.frame();
    static_cast<void>(frame.pass(targets_of(script_.pipelines[clear.pipeline], memory_, clears_[clear.pipeline])));
    frame.submit().wait();
  }

  void perform(const Copy& copy) { memory_.copy(copy.from, copy.to); }

  void perform(const Write& write) {
    std::vector<std::byte>& bytes = memory_.host(write.buffer).bytes;
    bytes.resize(std::max(bytes.size(), write.offset + write.bytes.size()));
    std::ranges::copy(write.bytes, &bytes[write.offset]);
    memory_.changed(write.buffer, Place::host);
  }

  Script script_;
  Runtime runtime_;
  Memory memory_;
  Shaders shaders_;
  std::vector<Sampler> samplers_;
  std::vector<ClearValues> clears_;  // By pipeline.
};

std::string run_in_time(Executor& executor, const Action& action, const TimeLimit& limit) {
  limit.check();
  try {
    return executor.run(action);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) limit.check();
    throw;
  }
}

}  // namespace

void execute(Script script, const Runtime& runtime, const Options& options,
             const std::function<bool(const LineError&)>& failed) {
  require_features(script, runtime.device());
  const TimeLimit limit(runtime, options.time_limit.value_or(std::max<Seconds>(1min, script.fence_timeout)));
  Executor executor(std::move(script), runtime, options);
  executor.compile_shaders();
  for (const auto& [repeats, commands] : executor.blocks()) {
    for (std::uint32_t round = 0; round < repeats && !commands.empty(); ++round) {
      for (const Command& command : commands) {
        std::string fault = at_line(command.line, [&] { return run_in_time(executor, command.action, limit); });
        if (fault.empty()) continue;
        if (repeats > 1) fault = fmt::format("in repeat {} of {}, {}", round + 1, repeats, fault);
        if (!failed({command.line, ErrorKind::program, fault})) return;
      }
    }
  }
}

}  // namespace spry::amber
