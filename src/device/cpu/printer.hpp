#pragma once

#include "compiler/abi.hpp"
#include "device/cpu/finding_log.hpp"
#include "device/device.hpp"

namespace spry::device::cpu {

/// Gathers what a command's invocations print.
class Printer {
 public:
  Printer(const DeviceOptions& /*options*/, FindingLog& /*findings*/) {}

  /// Makes a launch's `HostFunction::print` reach this.
  void attach(compiler::Launch& launch) { launch.printer = this; }
  /// Passes on what was gathered. It is called when a dispatch or pass has ended, well or badly.
  void flush() {}
};

}  // namespace spry::device::cpu
