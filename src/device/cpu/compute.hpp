// Compute pipelines, and the dispatch of their workgroups over threads.
#pragma once

#include "device/cpu/kernel.hpp"
#include "device/cpu/queue.hpp"
#include "device/cpu/workers.hpp"

namespace spry::device::cpu {

class CpuComputePipeline final : public ComputePipeline {
 public:
  CpuComputePipeline(const ComputeDescription& description, const compiler::Target& target,
                     std::shared_ptr<Allocations> allocations);

  /// Compiles what a dispatch needs. Gives whether it is sure to take less time than handing it to another thread.
  [[nodiscard]] bool prepare(const Dispatch& dispatch) const { return is_brief(dispatch, kernel_for(dispatch)); }
  void run(Dispatch& dispatch, Workers& workers, Control& control) const;

 private:
  [[nodiscard]] bool is_brief(const Dispatch& dispatch, const Kernel& kernel) const;
  [[nodiscard]] const Kernel& kernel_for(const Dispatch& dispatch) const {
    return kernels_.for_dispatch(dispatch, *allocations_);
  }

  std::shared_ptr<Allocations> allocations_;
  std::shared_ptr<const spirv::Module> module_;
  compiler::LowerOptions options_;
  std::uint32_t invocations_;
  Kernels kernels_;
};

}  // namespace spry::device::cpu
