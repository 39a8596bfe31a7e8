#include "device/cpu/stray_accesses.hpp"

#include <bit>
#include <cstring>

#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

using compiler::Range;
using compiler::StrayAccess;

/// Null unless all the bytes are in the range.
std::byte* pointer_into(const Range& range, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(range.base);
  return range.size >= bytes && offset <= range.size - bytes ? range.base + offset : nullptr;
}

bool has_wrapped(const StrayAccess& access, std::uint64_t offset) {
  return (access.site.flags & StrayAccess::unsigned_index) != 0 && static_cast<std::int64_t>(offset) < 0;
}

}  // namespace

std::byte* StrayAccesses::serve(const StrayAccess& access) {
  if (access.site.lane_count == 0) return resolve(access, access.offset);
  copy_piece(access);
  return nullptr;
}

void StrayAccesses::copy_piece(const StrayAccess& access) {
  const std::uint64_t bytes = access.site.bytes;
  const Range object{reinterpret_cast<std::byte*>(access.base), access.size};
  const std::span lanes(access.lanes, access.site.lane_count);
  std::memset(access.copy, 0, (std::ranges::max(lanes) + std::bit_width(access.members)) * bytes);
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    if ((access.active_lanes >> lane & 1) == 0) continue;
    for (std::uint64_t members = access.members; members != 0; members &= members - 1) {
      const std::uint64_t at = (lanes[lane] + std::countr_zero(members)) * bytes;
      const std::byte* source = pointer_into(object, access.base + access.offset + at, bytes);
      if (source == nullptr) source = resolve(access, access.offset + at);
      if (source != nullptr) std::memcpy(access.copy + at, source, bytes);
    }
  }
}

std::byte* StrayAccesses::resolve(const StrayAccess& access, std::uint64_t offset) {
  // Without flat addresses a pointer reaches only its own object, so only one that has lost its object is followed.
  if (!allocations_.has_margins && access.base != 0) return nullptr;
  // Programs update a last byte or half through the word that holds it, whose other bytes are padding.
  if (offset < access.size) return reinterpret_cast<std::byte*>(access.base + offset);
  if (!has_wrapped(access, offset)) {
    const std::uint64_t margin = margin_of(access.size);
    if ((access.site.flags & StrayAccess::in_scratch) == 0) {
      const std::uint64_t address = access.base + offset;
      if (const std::size_t index = allocations_.find(address); index < allocations_.ranges.size()) {
        std::byte* const pointer =
            pointer_into(allocations_.ranges[index], address, allocations_.has_margins ? 1 : access.site.bytes);
        // Another object's margin excuses only a pointer that has none of its own.
        if (pointer != nullptr || access.size == 0) return pointer;
      }
      if (std::byte* pointer = outside_allocations(access, address)) return pointer;
    }
    if (access.size != 0 && offset + margin <= access.size + 2 * margin) return nullptr;
  }
  if ((access.site.flags & StrayAccess::traps) != 0 && !has_fault_.exchange(true)) {
    fault_ = {.base = access.base, .size = access.size, .offset = offset, .site = access.site, .file = access.file};
    stop_ = 1;
  }
  return nullptr;
}

std::byte* StrayAccesses::outside_allocations(const StrayAccess& access, std::uint64_t address) const {
  if (!allocations_.has_margins) return nullptr;
  // A pointer such as `tile - 1` has no object once it has been in memory.
  for (const Scratch& each : access.base == 0 ? scratch_ : std::span<const Scratch>()) {
    if (std::byte* pointer = pointer_into(each.range(), address, access.site.bytes)) return pointer;
  }
  return host_.find_host_memory ? host_.find_host_memory(address, access.site.bytes) : nullptr;
}

std::string StrayAccesses::describe_place() const {
  constexpr std::uint64_t null_page_bytes = 64 << 10;
  const std::uint64_t address = fault_.base + fault_.offset;
  if ((fault_.site.flags & StrayAccess::in_scratch) != 0) {
    return fault_.size == 0 ? "in shared memory that the launch gave no size"
                            : "far outside a shared or private variable";
  }
  if (has_wrapped(fault_, fault_.offset)) return "at an unsigned index that has wrapped around below zero";
  if (fault_.size != 0)
    return fmt::format("at offset {} of an allocation of {} bytes", static_cast<std::int64_t>(fault_.offset),
                       fault_.size);
  if (address < null_page_bytes) return "through a null pointer";
  if (host_.allocations->was_freed(address)) return fmt::format("at {:#x}, in memory that was freed", address);
  return fmt::format("at {:#x}, which is in no allocation: the pointer may be null, freed or the host's", address);
}

void StrayAccesses::throw_fault(const std::string& module) const {
  if (!has_fault_) return;
  constexpr const char* verbs[] = {"reads", "writes", "atomically updates"};
  const StrayAccess::Site& site = fault_.site;
  const std::string place = site.line != 0 ? fmt::format("{}:{}", fault_.file, site.line) : module;
  throw Error(ErrorKind::stopped,
              fmt::format("{}: illegal address: a kernel {} {} byte{} {}", place, verbs[static_cast<int>(site.kind)],
                          site.bytes, site.bytes == 1 ? "" : "s", describe_place()));
}

}  // namespace spry::device::cpu
