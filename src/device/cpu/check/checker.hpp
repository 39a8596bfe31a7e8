#pragma once

#include "compiler/abi.hpp"
#include "device/device.hpp"

namespace spry::device::cpu {

class Checker {
 public:
  explicit Checker(const DeviceOptions& /*options*/) {}

  /// Makes a launch's `HostFunction::check` reach this, and fills in the ranges of its `checker` arguments.
  void attach(compiler::Launch& launch, std::span<const compiler::Argument> /*arguments*/,
              std::span<compiler::Range> /*ranges*/, const Arguments& /*given*/) {
    launch.checker = this;
  }
};

}  // namespace spry::device::cpu
