#pragma once

#include "device/cpu/check/checker.hpp"
#include "device/cpu/memory.hpp"
#include "device/cpu/printer.hpp"

namespace spry::device::cpu {

/// What compiled code can call on.
struct Host {
  explicit Host(const DeviceOptions& options)
      : findings(options), printer(options, findings), checker(*allocations, findings) {}

  const std::shared_ptr<Allocations> allocations = std::make_shared<Allocations>();
  FindingLog findings;
  Printer printer;
  Checker checker;
};

}  // namespace spry::device::cpu
