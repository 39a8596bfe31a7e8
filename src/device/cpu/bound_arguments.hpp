#pragma once

#include "device/cpu/host.hpp"
#include "device/cpu/kernel.hpp"
#include "device/cpu/stray_accesses.hpp"

namespace spry::device::cpu {

/// A command's arguments as the `Launch` that a kernel reads. It is valid while they are.
class BoundArguments {
 public:
  /// Pads the plain values among `given` in place.
  BoundArguments(const Kernel& kernel, Arguments& given, Host& host);
  BoundArguments(const BoundArguments&) = delete;
  BoundArguments& operator=(const BoundArguments&) = delete;

  /// For a dispatch, before it runs. Gives null where its code makes no stray accesses.
  const StrayAccesses* serve_stray_accesses(Host& host, std::span<const Scratch> scratch,
                                            std::atomic<std::uint32_t>& stop);

  compiler::Launch launch;

 private:
  compiler::Range bind(const compiler::Argument& wanted, Arguments& given, Allocations& allocations);
  const Allocations::Snapshot& snapshot_of(Allocations& allocations);
  compiler::Range bind_pointer(const compiler::Argument& wanted, Arguments& given, Allocations& allocations);
  compiler::Range list_allocations(Allocations& allocations);

  const Kernel& kernel_;
  std::vector<compiler::Range> ranges_;
  std::vector<std::vector<compiler::Range>> tables_;
  std::vector<std::vector<compiler::ImageDescriptor>> image_tables_;
  std::optional<Allocations::Snapshot> allocations_;
  std::optional<StrayAccesses> strays_;
};

/// Eight bytes of a kernel's arguments, or zero past their end.
std::uint64_t word_at(const Arguments& given, std::uint32_t offset);

/// The parts of a variant that depend on where a kernel's pointers point.
compiler::LaunchVariant place_pointers(std::span<const compiler::Argument> wanted, const Arguments& given,
                                       Allocations& allocations);

/// Pads a plain value in place.
compiler::Range range_of(GeometrySource& source);

}  // namespace spry::device::cpu
