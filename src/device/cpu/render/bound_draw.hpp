// One draw's use of a pipeline's stages.
#pragma once

#include "device/cpu/bound_arguments.hpp"
#include "device/cpu/render/assembly.hpp"
#include "device/cpu/render/pipeline.hpp"
#include "device/cpu/scratch.hpp"

namespace spry::device::cpu {

/// A draw with its arguments bound. It is valid while the draw is, and threads share it.
class BoundDraw {
 public:
  BoundDraw(Draw& draw, Host& host, const std::atomic<std::uint32_t>& stop);

  struct Stage {
    Stage(const Kernel& kernel, Arguments& given, Host& host) : kernel(kernel), arguments(kernel, given, host) {}

    const Kernel& kernel;
    BoundArguments arguments;
  };

  const Draw& draw;
  const CpuRenderPipeline& pipeline;
  const IndexStream indices;
  Stage vertex;
  Stage fragment;
  std::vector<compiler::Range> vertex_buffers;
  struct {
    compiler::DrawConstants values;
    std::array<std::byte, compiler::range_padding> padding;
  } constants{};
};

/// One thread's way into a stage of a draw: the draw's ranges, with the thread's own among them.
class StageCall {
 public:
  /// By `StageRange`. The draw gives its constants and vertex buffers.
  using OwnRanges = std::array<void*, static_cast<std::size_t>(compiler::StageRange::vertex_buffers)>;

  void bind(const BoundDraw& draw, const BoundDraw::Stage& stage, const OwnRanges& own);
  void run(Scratch& scratch, std::uint32_t gangs, std::uint32_t y, std::uint32_t z) const {
    if (gangs != 0) kernel_->function()(&launch_, scratch.for_kernel(*kernel_), 0, gangs, y, z);
  }

 private:
  const Kernel* kernel_ = nullptr;
  compiler::Launch launch_;
  std::vector<compiler::Range> ranges_;
};

}  // namespace spry::device::cpu
