// The CPU device's memory.
#pragma once

#include <mutex>

#include "compiler/abi.hpp"
#include "device/device.hpp"

namespace spry::device::cpu {

/// Zeroed bytes, aligned to a cache line and followed by the padding that compiled code may read.
class Memory {
 public:
  Memory() = default;
  explicit Memory(std::uint64_t size);

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] compiler::Range range() const { return {data_, size_}; }

 private:
  struct Release {
    std::size_t mapped_bytes;  // Zero for memory from the heap.
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Release> start_{nullptr, {0}};
  std::byte* data_ = nullptr;
  std::uint64_t size_ = 0;
};

class CpuBuffer;

/// The buffers whose address has been taken, which are all that a raw pointer can reach.
class Allocations {
 public:
  struct Snapshot {
    std::vector<std::shared_ptr<const CpuBuffer>> buffers;
    std::vector<compiler::Range> ranges;  // By rising address.

    /// The index of the range that an address is in or just past, else the number of ranges.
    [[nodiscard]] std::size_t find(std::uint64_t address) const;
  };

  void add(const std::shared_ptr<const CpuBuffer>& buffer);
  Snapshot snapshot();

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<const CpuBuffer>> buffers_;
};

class CpuBuffer final : public Buffer, public std::enable_shared_from_this<CpuBuffer> {
 public:
  CpuBuffer(std::uint64_t size, std::shared_ptr<Allocations> allocations)
      : memory_(size), allocations_(std::move(allocations)) {}

  [[nodiscard]] std::uint64_t size() const override { return memory_.size(); }
  [[nodiscard]] std::uint64_t address() const override;
  [[nodiscard]] std::byte* data() const { return memory_.data(); }

 private:
  Memory memory_;
  std::shared_ptr<Allocations> allocations_;
  mutable std::once_flag listed_;
};

inline std::byte* data_of(const Buffer& buffer) { return static_cast<const CpuBuffer&>(buffer).data(); }

}  // namespace spry::device::cpu
