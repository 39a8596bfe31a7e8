// What compiled code and the device that runs it agree on.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spry::compiler {

struct Range {
  std::byte* base = nullptr;
  std::uint64_t size = 0;
};

/// An index within this many steps of wrapping around 32 bits is outside every array of words.
constexpr std::int64_t wrap_margin = 64;
/// Gathers index a range with 32-bit counts of four bytes.
constexpr std::uint64_t range_size_limit = ((std::uint64_t{1} << 31) - wrap_margin) * 4;
/// Up to this size the same holds for an array of bytes, even from a pointer some way before its start.
constexpr std::uint64_t usual_range_limit = std::uint64_t{3} << 29;
/// For shared memory, and for the private memory of a whole workgroup.
constexpr std::uint64_t scratch_size_limit = std::uint64_t{1} << 28;
constexpr std::uint32_t push_constant_limit = 1 << 16;
constexpr std::size_t scratch_alignment = 64;
/// Wide loads may read, and ignore, this many bytes past the end of any range.
constexpr std::size_t range_padding = 64;

/// A texture has at most this many levels, and fewer than 2^31 texels in all of them.
constexpr std::uint32_t level_limit = 16;

/// What code reads of an image, a texel buffer, a sampler, or an image with its sampler. A level's texels are tightly
/// packed: x fastest, then y, z, the sample and the layer.
struct ImageDescriptor {
  Range texels;                     // From the first level's first layer on.
  std::uint32_t image_variant = 0;  // Into the kernel's `Variants`.
  std::uint32_t sampler_variant = 0;
  std::array<std::uint32_t, 3> size{};
  std::uint32_t layers = 0;  // Each face of a cube counts.
  std::uint32_t levels = 0;
  std::uint32_t samples = 0;
  float min_level = 0;
  float max_level = 0;
  float level_bias = 0;
  std::array<std::uint32_t, level_limit> level_starts{};  // Counted in texels.
};

/// What code asks of the host. Each takes the launch and its operands, widened to 64 bits.
enum class HostFunction : std::uint8_t {
  find_allocation,  // An address, to the byte offset of its range among the allocations, or one past them.
  print,            // See `Printer`.
  check,            // See compiler/check/abi.hpp.
  maths,            // The functions that kernels need more precisely than is worth doing inline.
  stray_access,     // See `StrayAccess`.
  count,
};

/// The operands of `HostFunction::stray_access`: an access with `ir::flag::flat` has left its object. The host gives
/// the pointer to use instead, or null where a load gives zero and a store is dropped.
struct StrayAccess {
  enum class Kind : std::uint8_t { load, store, atomic };

  /// What is known when it is compiled.
  struct Site {
    std::uint32_t line = 0;
    Kind kind = Kind::load;
    std::uint8_t bytes = 0;
    std::uint8_t flags = 0;
    std::uint8_t lane_count = 0;  // Of a wide load.
  };
  static constexpr std::uint8_t traps = 1;           // The program really makes it, so a wrong address is a fault.
  static constexpr std::uint8_t in_scratch = 2;      // Its object is shared or private, and its address means nothing.
  static constexpr std::uint8_t unsigned_index = 4;  // A negative offset stands for one of gigabytes.

  std::uint64_t base;
  std::uint64_t size;
  std::uint64_t offset;
  Site site;
  const char* file;

  // Only for a wide load, whose elements the host copies. Those of idle lanes become zero.
  std::byte* copy;
  std::uint64_t active_lanes;
  const std::uint16_t* lanes;  // Each one's first element, counted from `offset`.
  std::uint64_t members;       // A bit for each element from there on that a lane loads.
};

struct Launch;
using HostCall = std::uint64_t (*)(const Launch* launch, const std::uint64_t* operands);

struct Launch {
  const Range* ranges = nullptr;                     // One for each of the kernel's arguments.
  const std::atomic<std::uint32_t>* stop = nullptr;  // Loops end the kernel once this is not zero.
  std::array<std::uint32_t, 3> group_count{};
  std::array<HostCall, static_cast<std::size_t>(HostFunction::count)> host_calls{};
  // For the host calls.
  void* context = nullptr;
  void* printer = nullptr;
  void* checker = nullptr;
};

/// Runs the workgroups from `x_first` to before `x_last` in one row. A thread passes its own scratch memory.
using KernelFunction = void (*)(const Launch* launch, std::byte* scratch, std::uint32_t x_first, std::uint32_t x_last,
                                std::uint32_t y, std::uint32_t z);

/// What one of a launch's ranges must hold.
struct Argument {
  enum class Kind : std::uint32_t {
    descriptor,         // A buffer's bytes.
    descriptor_array,   // A `Range` for each element.
    image_descriptors,  // An `ImageDescriptor` for each element.
    texels,             // Those of an image that is not in an array.
    push_constants,
    allocations,  // A `Range` for each buffer that raw pointers may reach, by rising address.
    stage,        // The rasteriser's; the binding is a `StageRange`.
    checker,      // See compiler/check/abi.hpp.
    pointer,      // All that a pointer among a kernel's arguments can reach: its slot's buffer, or its allocation.
  };

  static constexpr std::uint32_t no_slot = ~0U;  // The binding of a pointer inside a struct.

  Kind kind = Kind::descriptor;
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t least_size = 0;  // Bytes that the code reads without a test.
  std::uint32_t offset = 0;      // Of a pointer's address, in the push constants.

  bool operator==(const Argument&) const = default;
};

/// The facts about a kernel that launching it needs.
struct KernelTraits {
  std::uint64_t scratch_bytes = 0;
  std::uint32_t fused_groups = 1;       // Small workgroups share a gang; the kernel's x then counts in so many.
  std::uint32_t has_loops = 0;          // Without loops, a workgroup's time is bounded by the code's size.
  std::uint32_t has_flat_accesses = 0;  // Whether it may call `HostFunction::stray_access`.
};

}  // namespace spry::compiler
