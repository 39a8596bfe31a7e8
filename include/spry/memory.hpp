// Device memory at a fixed address: an allocation, or a program's symbol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "spry/export.hpp"
#include "spry/value.hpp"

namespace spry {

class MemoryState;

/// Made by `Runtime::allocate` and `Program::symbol`. Unlike a resident it never moves and is never repacked, and like
/// one it can be bound. Copies of the handle share it, and every method takes effect in order with the calls that were
/// queued before it. What reaches past its end is refused.
class SPRY_API Memory {
 public:
  /// A handle to nothing, until another is assigned to it.
  Memory() = default;
  explicit operator bool() const { return state_ != nullptr; }

  [[nodiscard]] std::uint64_t size() const;
  /// What a pointer to its first byte holds on the device.
  [[nodiscard]] std::uint64_t address() const;
  /// On the CPU device the bytes themselves, which queued calls may still be using; else null.
  [[nodiscard]] std::byte* host_data() const;
  /// A part, as raw bytes.
  [[nodiscard]] Memory range(std::uint64_t offset, std::uint64_t size) const;

  void write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Waits for the calls that write it, and throws what went wrong in one of them.
  void read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;
  void fill(std::byte value) const;
  /// Copies all of `source` to its start. The two may overlap.
  void copy_from(const Memory& source) const;

  /// These three convert by a symbol's layout. Other memory has none, and takes the host's bytes as they are.
  void write(const Value& value) const;
  [[nodiscard]] Value read_value() const;
  template <class T>
  [[nodiscard]] T read() const {
    return read_value().as<T>();
  }

  [[nodiscard]] Value as_value() const;

 private:
  friend class MemoryState;
  std::shared_ptr<const MemoryState> state_;
};

}  // namespace spry
