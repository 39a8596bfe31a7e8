#include "cuda/allocations.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "cuda/context.hpp"
#include "cuda/image.hpp"
#include "spry/error.hpp"

namespace spry::cuda {
namespace {

std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// The entry that starts last, at or before the address.
template <class Map>
auto* last_before(Map& map, const void* address) {
  auto after = map.upper_bound(number(address));
  return after == map.begin() ? nullptr : &(--after)->second;
}

void copy_changes(std::byte* to, const std::byte* before, const std::byte* after, std::size_t size) {
  constexpr std::size_t block = 256;
  for (std::size_t start = 0; start < size; start += block) {
    const std::size_t end = std::min(start + block, size);
    if (std::memcmp(before + start, after + start, end - start) == 0) continue;
    for (std::size_t i = start; i < end; ++i) {
      if (before[i] != after[i]) to[i] = after[i];
    }
  }
}

}  // namespace

void* Allocations::add(const Runtime& runtime, std::size_t size, Use use) {
  if (size == 0) return nullptr;
  try {
    const Memory memory = runtime.allocate(size);
    // The host will write these directly, so the checker must take them as written.
    if (use == Use::host || use == Use::managed) static_cast<void>(memory.host_data());
    allocations_[memory.address()] = {memory, use, memory.address()};
    return reinterpret_cast<void*>(memory.address());
  } catch (const Error&) {
    fail(cudaErrorMemoryAllocation);
  }
}

void Allocations::remove(const void* start, Use use) {
  if (start == nullptr) return;
  const auto found = allocations_.find(number(start));
  require(found != allocations_.end() && found->second.use == use);
  allocations_.erase(found);
}

void Allocations::add_symbol(const Memory& memory) {
  allocations_[memory.address()] = {memory, Use::symbol, memory.address()};
}

const Allocation* Allocations::find(const void* address) const {
  const Allocation* allocation = last_before(allocations_, address);
  return allocation != nullptr && number(address) - allocation->start < allocation->memory.size() ? allocation
                                                                                                  : nullptr;
}

std::size_t Allocations::total_bytes() const {
  std::size_t total = 0;
  for (const auto& [start, allocation] : allocations_) total += allocation.memory.size();
  return total;
}

bool Allocations::add_mirror(const Mirror& mirror) {
  const Mirror* last = last_before(mirrors_, mirror.host + mirror.size - 1);
  if (last != nullptr && number(last->host) + last->size > number(mirror.host)) return false;
  mirrors_[number(mirror.host)] = mirror;
  return true;
}

bool Allocations::remove_mirror(const void* host) { return mirrors_.erase(number(host)) == 1; }

Mirror* Allocations::find_mirror(const void* host) {
  Mirror* mirror = last_before(mirrors_, host);
  return mirror != nullptr && number(host) - number(mirror->host) < mirror->size ? mirror : nullptr;
}

Mirror* Allocations::mirror_around(const void* address) {
  const auto reach = [](const Mirror& mirror) { return mirror.use == Use::managed ? managed_gap - 1 : 0; };
  Mirror* before = last_before(mirrors_, address);
  if (before != nullptr && number(address) - number(before->host) <= before->size + reach(*before)) return before;
  const auto after = mirrors_.upper_bound(number(address));
  return after != mirrors_.end() && after->first - number(address) <= reach(after->second) ? &after->second : nullptr;
}

void* Allocations::device_address(const Runtime& runtime, void* address) {
  Mirror* mirror = mirror_around(address);
  if (mirror == nullptr) return address;
  // Where two touch, the end of one is the start of the other, and only the host's addresses compare rightly.
  if (find_mirror(mirror->host - 1) != nullptr || find_mirror(mirror->host + mirror->size) != nullptr) return address;
  if (!mirror->twin) mirror->twin = runtime.allocate(mirror->size);
  return reinterpret_cast<void*>(mirror->twin->address() + (number(address) - number(mirror->host)));
}

std::byte* Allocations::in_mirror(std::uint64_t address, std::uint64_t size) const {
  const auto at_host_address = [&](std::uint64_t host) -> std::byte* {
    const Mirror* mirror = last_before(mirrors_, reinterpret_cast<const void*>(host));
    if (mirror == nullptr) return nullptr;
    const std::uint64_t offset = host - number(mirror->host);
    if (size > mirror->size || offset > mirror->size - size) return nullptr;
    return (mirror->twin_bytes != nullptr ? mirror->twin_bytes : mirror->host) + offset;
  };
  if (std::byte* bytes = at_host_address(address)) return bytes;
  // An argument such as `b - 1000` may have lain in `a`, and so have been moved to the twin of that.
  for (const auto& [start, mirror] : mirrors_) {
    if (mirror.twin_bytes == nullptr) continue;
    if (std::byte* bytes = at_host_address(address - number(mirror.twin_bytes) + start)) return bytes;
  }
  return nullptr;
}

void Allocations::fill_twins() {
  for (auto& [start, mirror] : mirrors_) {
    if (!mirror.twin) continue;
    mirror.twin_bytes = mirror.twin->host_data();
    mirror.before.assign(mirror.host, mirror.host + mirror.size);
    std::ranges::copy(mirror.before, mirror.twin_bytes);
  }
}

void Allocations::copy_twins_back() {
  for (auto& [start, mirror] : mirrors_) {
    if (mirror.twin) copy_changes(mirror.host, mirror.before.data(), mirror.twin_bytes, mirror.size);
  }
}

Allocations::Bytes Allocations::locate(const void* address, std::size_t size, bool on_device) {
  require(address != nullptr);
  // Between launches, a mirror's value is the host's copy.
  for (const auto& [start, mirror] : mirrors_) {
    const bool in_twin = mirror.twin && number(address) - mirror.twin->address() < mirror.size;
    const std::size_t offset = number(address) - (in_twin ? mirror.twin->address() : start);
    if (offset >= mirror.size) continue;
    require(size <= mirror.size - offset);
    return {mirror.host + offset};
  }
  auto* const start = static_cast<std::byte*>(const_cast<void*>(address));
  const Allocation* allocation = find(address);
  if (allocation == nullptr) {
    require(!on_device);
    return {start};
  }
  const std::size_t offset = number(address) - allocation->start;
  require(size <= allocation->memory.size() - offset);
  return {start, allocation->memory.range(offset, size)};
}

}  // namespace spry::cuda
