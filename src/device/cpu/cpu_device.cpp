#include "device/cpu/cpu_device.hpp"

#include <algorithm>
#include <cstring>

#include "device/cpu/available_threads.hpp"
#include "device/cpu/compute.hpp"
#include "device/cpu/render/pipeline.hpp"
#include "device/cpu/render/rasteriser.hpp"
#include "device/cpu/texture.hpp"
#include "device/fork.hpp"
#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

const CpuComputePipeline& pipeline_of(const Dispatch& dispatch) {
  return static_cast<const CpuComputePipeline&>(*dispatch.pipeline);
}

std::span<const Draw> draws_of(const Command& command) {
  const auto* pass = std::get_if<RenderPass>(&command);
  return pass != nullptr ? pass->draws : std::span<const Draw>();
}

/// Compiles what a command needs, and gives whether it is brief. A copy ends by itself, and is quicker here than
/// through another thread.
bool prepare(const Command& command) {
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) return pipeline_of(*dispatch).prepare(*dispatch);
  for (const Draw& draw : draws_of(command)) cpu::pipeline_of(draw).prepare(draw);
  return !std::holds_alternative<RenderPass>(command);
}

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const DeviceOptions& options)
      : options_(options),
        info_(describe_device(options.threads)),
        workers_(options, std::make_shared<Allocations>(options.flat_addresses)),
        queue_(std::make_shared<Queue>([this](Command& command, Control& control) {
          std::visit([&](auto& each) { execute(each, control); }, command);
        })) {}
  CpuDevice(const CpuDevice&) = delete;
  CpuDevice& operator=(const CpuDevice&) = delete;
  ~CpuDevice() override { queue_->close(); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  [[nodiscard]] Counters counters() const override {
    return {.uploads = uploads_,
            .downloads = downloads_,
            .dispatches = dispatches_,
            .draws = draws_,
            .allocations = allocations_};
  }

  [[nodiscard]] std::vector<std::string> lacks(const spirv::Module& module) const override {
    return compiler::unsupported_capabilities(module);
  }

  std::shared_ptr<Buffer> create_buffer(std::uint64_t size) override {
    if (size > compiler::range_size_limit)
      bad_request("a buffer on the CPU device must be 256 bytes or more under 8 GiB, and this one is {} bytes", size);
    ++allocations_;
    return std::make_shared<CpuBuffer>(size, workers_.host.allocations);
  }

  std::shared_ptr<ComputePipeline> create_compute_pipeline(const ComputeDescription& description) override {
    require_within_limits(description, info_);
    return std::make_shared<CpuComputePipeline>(description, target_, workers_.host.allocations);
  }

  std::shared_ptr<RenderPipeline> create_render_pipeline(const RenderDescription& description) override {
    return std::make_shared<CpuRenderPipeline>(description, target_);
  }

  std::shared_ptr<Texture> create_texture(const TextureOptions& options) override {
    auto texture = std::make_shared<CpuTexture>(checked(options, info_));
    ++allocations_;
    return texture;
  }

  std::shared_ptr<Sampler> create_sampler(const SamplerOptions& options) override {
    return std::make_shared<Sampler>(checked(options));
  }

  std::shared_ptr<Submission> submit(std::vector<Command> commands) override {
    bool brief = true;
    for (const Command& command : commands) brief &= prepare(command);
    for (const Command& command : commands) {
      if (std::holds_alternative<Dispatch>(command)) ++dispatches_;
      draws_ += draws_of(command).size();
      if (std::holds_alternative<WriteBuffer>(command) || std::holds_alternative<WriteTexture>(command)) ++uploads_;
    }
    return queue_->submit(std::move(commands), brief);
  }

  void read(const Buffer& buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    ++downloads_;
    queue_->in_turn([&] { std::copy_n(data_of(buffer) + offset, bytes.size(), bytes.data()); });
  }

  void read_texture(const TextureRegion& region, std::span<std::byte> bytes) override {
    ++downloads_;
    queue_->in_turn([&] { read_texels(region, bytes.data()); });
  }

  void cancel() override { queue_->cancel(); }

  std::vector<Finding> take_findings() override {
    queue_->in_turn([] {});
    return workers_.host.findings.take();
  }

 private:
  ForkWatch::Handlers fork_handlers() {
    const std::shared_ptr<Allocations> allocations = workers_.host.allocations;
    return {.before = [=, this] { queue_->before_fork(), allocations->lock(); },
            .in_parent = [=, this] { allocations->unlock(), queue_->resume_after_fork(); },
            .in_child = [=, this] { allocations->unlock(), restart_in_child(allocations); }};
  }

  // Destructors would wait for threads that the child lacks, or meet what those left half changed.
  void restart_in_child(const std::shared_ptr<Allocations>& allocations) {
    std::construct_at(&workers_.pool, options_.threads);
    if (!queue_->restart_in_child()) return;
    std::construct_at(&workers_, options_, allocations);
    std::construct_at(&rasteriser_, workers_);
  }

  void execute(Dispatch& dispatch, Control& control) {
    run_shaders([&] { pipeline_of(dispatch).run(dispatch, workers_, control); });
  }
  void execute(RenderPass& pass, Control& control) {
    run_shaders([&] { rasteriser_.run(pass, control); });
  }

  /// What shaders printed and met before a failure is the best clue to it.
  template <class Run>
  void run_shaders(const Run& run) {
    std::exception_ptr failure;
    try {
      run();
    } catch (...) {
      failure = std::current_exception();
    }
    workers_.host.checker.flush();
    if (reports_findings_) workers_.host.findings.report_new();
    workers_.host.printer.flush();
    if (failure) std::rethrow_exception(failure);
  }

  static void execute(WriteBuffer& write, Control&) {
    std::ranges::copy(write.bytes, data_of(*write.buffer) + write.offset);
    unset_bytes_of(*write.buffer).set(write.offset, write.bytes.size());
  }

  static void execute(CopyBuffer& copy, Control&) {
    std::memmove(data_of(*copy.to) + copy.to_offset, data_of(*copy.from.buffer) + copy.from.offset, copy.from.size);
    unset_bytes_of(*copy.to).copy(copy.to_offset, unset_bytes_of(*copy.from.buffer), copy.from.offset, copy.from.size);
  }

  static void execute(WriteTexture& write, Control&) { write_texels(write.region, write.bytes.data()); }
  static void execute(CopyTexture& copy, Control&) { copy_texels(copy.from, copy.to); }

  const compiler::Target target_ = compiler::host_target();
  const bool reports_findings_ = checks_everything();
  const DeviceOptions options_;
  const DeviceInfo info_;
  Workers workers_;
  Rasteriser rasteriser_{workers_};
  std::shared_ptr<Queue> queue_;
  std::atomic<std::uint64_t> uploads_ = 0;
  std::atomic<std::uint64_t> downloads_ = 0;
  std::atomic<std::uint64_t> dispatches_ = 0;
  std::atomic<std::uint64_t> draws_ = 0;
  std::atomic<std::uint64_t> allocations_ = 0;
  ForkWatch fork_watch_{fork_handlers()};
};

}  // namespace

std::shared_ptr<Device> create_device(const DeviceOptions& options) {
  DeviceOptions chosen = options;
  if (chosen.threads == 0) chosen.threads = available_threads();
  return std::make_shared<CpuDevice>(chosen);
}

}  // namespace spry::device::cpu
