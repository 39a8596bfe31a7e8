// Compute pipelines, and the dispatch of their workgroups over threads.
#pragma once

#include "device/cpu/host.hpp"
#include "device/cpu/kernel.hpp"
#include "device/cpu/queue.hpp"
#include "device/cpu/thread_pool.hpp"

namespace spry::device::cpu {

/// What commands run with. Only the running command touches it.
struct Workers {
  explicit Workers(const DeviceOptions& options) : pool(options.threads), scratch(options.threads), host(options) {}

  /// Gives the first `threads` threads at least this much scratch memory.
  void reserve_scratch(std::uint32_t threads, std::uint64_t bytes);

  ThreadPool pool;
  std::vector<Memory> scratch;  // By thread.
  Host host;
};

class CpuComputePipeline final : public ComputePipeline {
 public:
  CpuComputePipeline(const ComputeDescription& description, const compiler::Target& target,
                     std::shared_ptr<Allocations> allocations);

  /// Compiles what a dispatch needs.
  void prepare(const Dispatch& dispatch) const { static_cast<void>(kernel_for(dispatch)); }
  /// Whether a dispatch is sure to take less time than handing it to another thread.
  [[nodiscard]] bool is_brief(const Dispatch& dispatch) const;
  void run(Dispatch& dispatch, Workers& workers, Control& control) const;

 private:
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
