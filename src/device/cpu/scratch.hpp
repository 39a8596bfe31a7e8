#pragma once

#include <algorithm>

#include "device/cpu/kernel.hpp"
#include "device/cpu/memory.hpp"

namespace spry::device::cpu {

/// One thread's room for shared memory and private arrays. No kernel sees what another left there.
class Scratch {
 public:
  void reserve(std::uint64_t bytes) {
    if (memory_.size() >= bytes) return;
    memory_ = Memory(bytes);
    used_bytes_ = 0;
  }

  /// The kernel's bytes must have been reserved.
  std::byte* for_kernel(const Kernel& kernel) {
    const std::uint64_t bytes = kernel.traits().scratch_bytes;
    if (bytes != 0 && std::exchange(last_kernel_, kernel.serial()) != kernel.serial())
      std::fill_n(memory_.data(), std::min(bytes, used_bytes_), std::byte{});
    used_bytes_ = std::max(used_bytes_, bytes);
    return memory_.data();
  }

  [[nodiscard]] compiler::Range range() const { return memory_.range(); }

 private:
  Memory memory_;
  std::uint64_t used_bytes_ = 0;  // The rest is still zero.
  std::uint64_t last_kernel_ = 0;
};

}  // namespace spry::device::cpu
