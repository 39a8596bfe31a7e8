// The host's side of `compiler::StrayAccess`.
#pragma once

#include <span>
#include <string>

#include "device/cpu/host.hpp"
#include "device/cpu/scratch.hpp"

namespace spry::device::cpu {

/// Finds where the accesses of one launch go that leave their objects, and keeps the first that goes nowhere.
class StrayAccesses {
 public:
  /// A fault sets `stop`.
  StrayAccesses(Host& host, const Allocations::Snapshot& allocations, std::span<const Scratch> scratch,
                std::atomic<std::uint32_t>& stop)
      : host_(host), allocations_(allocations), scratch_(scratch), stop_(stop) {}

  /// On any thread.
  std::byte* serve(const compiler::StrayAccess& access);
  /// Once the launch has ended, throws its fault if it had one. `module` stands in for an unknown line.
  void throw_fault(const std::string& module) const;

 private:
  void copy_piece(const compiler::StrayAccess& access);
  std::byte* resolve(const compiler::StrayAccess& access, std::uint64_t offset);
  [[nodiscard]] std::byte* outside_allocations(const compiler::StrayAccess& access, std::uint64_t address) const;
  [[nodiscard]] std::string describe_place() const;

  Host& host_;
  const Allocations::Snapshot& allocations_;
  std::span<const Scratch> scratch_;
  std::atomic<std::uint32_t>& stop_;
  std::atomic<bool> has_fault_ = false;
  compiler::StrayAccess fault_{};
};

}  // namespace spry::device::cpu
