#pragma once

#include "device/cpu/check/checker.hpp"
#include "device/cpu/memory.hpp"
#include "device/cpu/printer.hpp"

namespace spry::device::cpu {

/// What compiled code can call on.
struct Host {
  Host(const DeviceOptions& options, std::shared_ptr<Allocations> reachable)
      : allocations(std::move(reachable)),
        find_host_memory(options.find_host_memory),
        findings(options),
        printer(options, findings),
        checker(*allocations, findings) {}

  const std::shared_ptr<Allocations> allocations;
  const decltype(DeviceOptions::find_host_memory) find_host_memory;
  FindingLog findings;
  Printer printer;
  Checker checker;
};

}  // namespace spry::device::cpu
