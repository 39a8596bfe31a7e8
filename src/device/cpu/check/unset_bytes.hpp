#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace spry::device::cpu {

/// Which bytes of an allocation nothing has written yet. Only the running command uses it, but for `forget`.
class UnsetBytes {
 public:
  /// Before the buffer's first use.
  void unset_all(std::uint64_t size) {
    size_ = size;
    unset_count_ = size;
  }
  /// All count as set from now on. Any thread may call it.
  void forget() { is_forgotten_ = true; }

  [[nodiscard]] bool any() const { return unset_count_ != 0 && !is_forgotten_; }
  [[nodiscard]] bool are_all_unset(std::uint64_t offset, std::uint64_t count) const;
  void set(std::uint64_t offset, std::uint64_t count);
  /// What a copy takes from unset bytes stays unset, unless it lands on bytes that were set.
  void copy(std::uint64_t offset, const UnsetBytes& from, std::uint64_t from_offset, std::uint64_t count);

 private:
  std::uint64_t size_ = 0;
  std::uint64_t unset_count_ = 0;
  // Null while all bytes are alike. It comes from calloc, which touches no page of a large block.
  std::unique_ptr<std::uint64_t[], decltype(&std::free)> set_bits_{nullptr, std::free};
  std::atomic<bool> is_forgotten_ = false;
};

}  // namespace spry::device::cpu
