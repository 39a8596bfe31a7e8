#pragma once

#include "device/cpu/host.hpp"
#include "device/cpu/kernel.hpp"

namespace spry::device::cpu {

/// A command's arguments as the `Launch` that a kernel reads. It is valid while they are.
class BoundArguments {
 public:
  /// Pads the plain values among `given` in place.
  BoundArguments(const Kernel& kernel, Arguments& given, Host& host);
  BoundArguments(const BoundArguments&) = delete;
  BoundArguments& operator=(const BoundArguments&) = delete;

  compiler::Launch launch;

 private:
  compiler::Range bind(const compiler::Argument& wanted, Arguments& given, Allocations& allocations);

  const Kernel& kernel_;
  std::vector<compiler::Range> ranges_;
  std::vector<std::vector<compiler::Range>> tables_;
  std::vector<std::vector<compiler::ImageDescriptor>> image_tables_;
  Allocations::Snapshot allocations_;
};

/// Pads a plain value in place.
compiler::Range range_of(GeometrySource& source);

}  // namespace spry::device::cpu
