// The CPU device's memory.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "compiler/abi.hpp"
#include "device/cpu/check/unset_bytes.hpp"
#include "device/device.hpp"

namespace spry::device::cpu {

/// Zeroed bytes, aligned to 256 and followed by the padding that compiled code may read.
class Memory {
 public:
  Memory() = default;
  /// No other memory lies within `margin` bytes of either end.
  explicit Memory(std::uint64_t size, std::uint64_t margin = 0);

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] compiler::Range range() const { return {data_, size_}; }
  /// The addresses that it takes up, where it is not from the heap.
  [[nodiscard]] std::uint64_t mapped_bytes() const { return start_.get_deleter().mapped_bytes; }
  /// Gives memory that is not from the heap back to the system, but keeps its addresses.
  void discard();

 private:
  struct Release {
    std::size_t mapped_bytes;  // Zero for memory from the heap.
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Release> start_{nullptr, {0}};
  std::byte* data_ = nullptr;
  std::uint64_t size_ = 0;
};

/// With flat addresses, how far an access may miss an object of this size without a fault. As on a GPU, a block or a
/// row too many does no harm.
constexpr std::uint64_t margin_of(std::uint64_t size) { return std::clamp<std::uint64_t>(size, 16 << 10, 256 << 10); }

class CpuBuffer;

/// The buffers whose address has been taken, which are all that a raw pointer can reach.
class Allocations {
 public:
  struct Snapshot {
    std::vector<std::shared_ptr<const CpuBuffer>> buffers;
    std::vector<compiler::Range> ranges;  // By rising address.
    bool has_margins = false;

    /// The index of the range that an address is in, just past or in a margin of, else the number of ranges.
    [[nodiscard]] std::size_t find(std::uint64_t address) const;
  };

  explicit Allocations(bool flat_addresses) : flat_addresses(flat_addresses) {}

  /// Then each buffer has margins, and freed memory is held back for a while.
  const bool flat_addresses;

  /// For a fork, which must not find the lists half changed.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

  void add(const std::shared_ptr<const CpuBuffer>& buffer);
  Snapshot snapshot();

  // For the checker.
  void add_fresh(const std::shared_ptr<const CpuBuffer>& buffer);
  /// Those that still have unset bytes, by rising address.
  std::vector<std::shared_ptr<const CpuBuffer>> fresh_buffers();
  void forget_fresh_buffers();
  /// From now on freed memory is held back for a while, so that a stale pointer does not land in a new allocation.
  void keep_freed_memory() { keeps_freed_ = true; }
  void free(Memory memory);
  [[nodiscard]] bool was_freed(std::uint64_t address);

 private:
  using WeakBuffers = std::vector<std::weak_ptr<const CpuBuffer>>;
  struct Freed {
    Memory memory;
    std::uint64_t cost;
  };

  void add_to(WeakBuffers& list, const std::shared_ptr<const CpuBuffer>& buffer);
  std::vector<std::shared_ptr<const CpuBuffer>> living(const WeakBuffers& list);

  std::mutex mutex_;
  WeakBuffers buffers_;
  WeakBuffers fresh_;
  std::atomic<bool> has_fresh_ = false;
  std::atomic<bool> keeps_freed_ = checks_everything();
  std::deque<Freed> freed_;
  std::uint64_t freed_bytes_ = 0;
};

class CpuBuffer final : public Buffer, public std::enable_shared_from_this<CpuBuffer> {
 public:
  CpuBuffer(std::uint64_t size, std::shared_ptr<Allocations> allocations)
      : memory_(size, allocations->flat_addresses ? margin_of(size) : 0), allocations_(std::move(allocations)) {}
  CpuBuffer(const CpuBuffer&) = delete;
  CpuBuffer& operator=(const CpuBuffer&) = delete;
  ~CpuBuffer() override { allocations_->free(std::move(memory_)); }

  [[nodiscard]] std::uint64_t size() const override { return memory_.size(); }
  [[nodiscard]] std::uint64_t address() const override;
  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  void mark_fresh() const override;
  void mark_exposed() const override { unset.forget(); }

  mutable UnsetBytes unset;

 private:
  Memory memory_;
  std::shared_ptr<Allocations> allocations_;
  mutable std::once_flag listed_;
};

inline std::byte* data_of(const Buffer& buffer) { return static_cast<const CpuBuffer&>(buffer).data(); }
inline UnsetBytes& unset_bytes_of(const Buffer& buffer) { return static_cast<const CpuBuffer&>(buffer).unset; }

}  // namespace spry::device::cpu
