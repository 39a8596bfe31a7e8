#pragma once

#include <span>
#include <vector>

#include "device/cpu/host.hpp"
#include "device/cpu/scratch.hpp"
#include "device/cpu/thread_pool.hpp"

namespace spry::device::cpu {

/// What commands run with. Only the running command touches it.
struct Workers {
  Workers(const DeviceOptions& options, std::shared_ptr<Allocations> allocations)
      : pool(options.threads), scratch(options.threads), host(options, std::move(allocations)) {}

  /// Gives the first `threads` threads at least this much scratch memory.
  void reserve_scratch(std::uint32_t threads, std::uint64_t bytes) {
    for (Scratch& each : std::span(scratch).first(threads)) each.reserve(bytes);
  }

  ThreadPool pool;
  std::vector<Scratch> scratch;  // By thread.
  Host host;
};

}  // namespace spry::device::cpu
