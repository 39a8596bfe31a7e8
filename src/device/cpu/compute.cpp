#include "device/cpu/compute.hpp"

#include <algorithm>

#include "device/cpu/bound_arguments.hpp"
#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

constexpr double brief_invocations = 4096;
// Cancellation and progress are seen between chunks.
constexpr std::uint64_t chunk_invocations = 1 << 16;
constexpr double most_groups = 1e18;

compiler::LowerOptions options_for(const ComputeDescription& description, const compiler::Target& target,
                                   bool flat_addresses) {
  return {.entry = description.shader.entry().name,
          .workgroup_size = description.workgroup_size,
          .gang_width = description.subgroup_size,
          .default_width = target.default_width(),
          .fast_math = description.fast_math,
          .flat_addresses = flat_addresses,
          .debug = description.debug};
}

double product(const std::array<std::uint32_t, 3>& sizes) {
  return static_cast<double>(sizes[0]) * sizes[1] * sizes[2];
}

/// Hands out workgroups in order, so that an earlier one is always running or done. Chunks shrink towards the end,
/// which lets the threads finish together.
class GroupSource {
 public:
  GroupSource(std::uint64_t total, std::uint32_t threads, std::uint64_t largest_chunk)
      : total_(total), shares_(threads == 1 ? 1 : 4 * threads), largest_chunk_(largest_chunk) {}

  std::pair<std::uint64_t, std::uint64_t> take() {
    std::uint64_t first = next_.load(std::memory_order_relaxed);
    std::uint64_t last = first;
    do {
      last = std::min(total_, first + std::clamp<std::uint64_t>((total_ - first) / shares_, 1, largest_chunk_));
    } while (!next_.compare_exchange_weak(first, last, std::memory_order_relaxed));
    return {first, last};
  }

 private:
  const std::uint64_t total_;
  const std::uint64_t shares_;
  const std::uint64_t largest_chunk_;
  alignas(64) std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace

CpuComputePipeline::CpuComputePipeline(const ComputeDescription& description, const compiler::Target& target,
                                       std::shared_ptr<Allocations> allocations)
    : allocations_(std::move(allocations)),
      module_(description.shader.module),
      options_(options_for(description, target, allocations_->flat_addresses)),
      invocations_(static_cast<std::uint32_t>(product(options_.workgroup_size))),
      kernels_(description.shader, options_, target) {}

bool CpuComputePipeline::is_brief(const Dispatch& dispatch, const Kernel& kernel) const {
  return product(dispatch.groups) * invocations_ <= brief_invocations && kernel.traits().has_loops == 0;
}

void CpuComputePipeline::run(Dispatch& dispatch, Workers& workers, Control& control) const {
  if (product(dispatch.groups) > most_groups)
    bad_request("{}: a dispatch takes at most {:g} workgroups", module_->name(), most_groups);
  const Kernel& kernel = kernel_for(dispatch);
  BoundArguments arguments(kernel, dispatch.arguments, workers.host);
  arguments.launch.stop = &control.stop;
  arguments.launch.group_count = dispatch.groups;

  const std::uint32_t fused = kernel.traits().fused_groups;
  const std::uint64_t columns = (dispatch.groups[0] + fused - 1) / fused;
  const std::uint64_t rows = dispatch.groups[1];
  const std::uint64_t total = columns * rows * dispatch.groups[2];
  Watch* watch = Checker::watch_of(arguments.launch);
  const auto threads = static_cast<std::uint32_t>(
      watch != nullptr || is_brief(dispatch, kernel) ? 1 : std::min<std::uint64_t>(workers.pool.size(), total));
  workers.reserve_scratch(threads, kernel.traits().scratch_bytes);
  if (watch != nullptr) {
    watch->module = module_;
    watch->scratch = workers.scratch[0].range();
  }
  const StrayAccesses* strays = arguments.serve_stray_accesses(workers.host, workers.scratch, control.stop);
  GroupSource source(total, threads, chunk_invocations / (std::uint64_t{invocations_} * fused));

  const auto work = [&](std::uint32_t thread) {
    std::byte* const scratch = workers.scratch[thread].for_kernel(kernel);
    while (control.stop.load(std::memory_order_relaxed) == 0) {
      auto [first, last] = source.take();
      if (first == last) return;
      if (thread == 0)
        control.progress.store(static_cast<double>(first) / static_cast<double>(total), std::memory_order_relaxed);
      while (first < last) {
        const std::uint64_t row = first / columns;
        const std::uint64_t x = first % columns;
        const std::uint64_t count = std::min(columns - x, last - first);
        kernel.function()(&arguments.launch, scratch, x, x + count, row % rows, row / rows);
        first += count;
      }
    }
  };
  workers.pool.run(threads, std::cref(work));
  if (strays != nullptr) strays->throw_fault(module_->name());
  if (control.stop != 0) throw Error(ErrorKind::stopped, module_->name() + ": it was stopped before it finished");
}

}  // namespace spry::device::cpu
