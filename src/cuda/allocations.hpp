// The memory that kernels can reach, by address. On the CPU device an address is also the host's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "spry/memory.hpp"
#include "spry/runtime.hpp"

namespace spry::cuda {

/// Of `cudaMalloc`'s results, of pitches and of textures.
constexpr std::size_t alignment = 256;

enum class Use { device, host, managed, symbol, texture_object, internal };

struct Allocation {
  Memory memory;
  Use use = Use::device;
  std::uintptr_t start = 0;
};

/// The program's own memory that kernels may use: a managed variable, or a registered range. Kernels work on a twin,
/// which is filled before each launch. After it the bytes that the kernel changed are copied back, and no others, since
/// another thread of the host may have written those.
struct Mirror {
  std::byte* host = nullptr;
  std::size_t size = 0;
  Use use = Use::host;
  std::optional<Memory> twin;       ///< For a registered range, made when the device first needs it.
  std::byte* twin_bytes = nullptr;  ///< Once it has been filled.
  std::vector<std::byte> before;    ///< What the twin was filled with.
};

class Allocations {
 public:
  void* add(const Runtime& runtime, std::size_t size, Use use);
  /// Fails unless an allocation of that use starts there.
  void remove(const void* start, Use use);
  void add_symbol(const Memory& memory);

  /// The one that holds this byte.
  [[nodiscard]] const Allocation* find(const void* address) const;
  [[nodiscard]] std::size_t total_bytes() const;

  /// False where it overlaps another.
  bool add_mirror(const Mirror& mirror);
  bool remove_mirror(const void* host);
  Mirror* find_mirror(const void* host);
  /// The address by which kernels reach a byte. It is unchanged unless it clearly belongs to one mirror.
  void* device_address(const Runtime& runtime, void* address);
  /// During a launch, where a kernel finds bytes of a mirror that it names by the host's address, or has reached from
  /// another's twin; else null.
  [[nodiscard]] std::byte* in_mirror(std::uint64_t address, std::uint64_t size) const;
  void fill_twins();
  void copy_twins_back();

  /// One side of a copy or fill, whose bytes are known to fit.
  struct Bytes {
    std::byte* start = nullptr;
    std::optional<Memory> memory;  ///< Unless it is the program's own.
  };
  /// Fails where the bytes leave their allocation, or should be the device's and are not.
  Bytes locate(const void* address, std::size_t size, bool on_device);

 private:
  /// The one that an address is in or at the end of, or in whose gap it lies.
  Mirror* mirror_around(const void* address);

  std::map<std::uintptr_t, Allocation> allocations_;
  std::map<std::uintptr_t, Mirror> mirrors_;
};

}  // namespace spry::cuda
