#include "device/cpu/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

constexpr std::size_t line = compiler::scratch_alignment;
constexpr std::size_t page = 4096;
constexpr std::size_t least_mapped = std::size_t{1} << 20;

std::uint64_t physical_memory() {
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

Memory::Memory(std::uint64_t size) : size_(size) {
  const bool mapped = size >= least_mapped;
  const std::size_t total = size + compiler::range_padding + (mapped ? page : line);
  void* start = nullptr;
  if (!mapped) {
    start = std::calloc(total, 1);
  } else if (size < physical_memory()) {
    start = ::mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (start == nullptr || start == MAP_FAILED)
    bad_request("there is not enough memory for {} MiB on the CPU device", size >> 20);
  start_ = {start, {mapped ? total : 0}};
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  data_ = static_cast<std::byte*>(start) + (0 - address) % line;
  if (!mapped) return;
#ifdef MADV_HUGEPAGE
  ::madvise(start, total, MADV_HUGEPAGE);
#endif
  // Arrays that are walked in step would otherwise all fall in the same cache sets.
  data_ += (address / page * 0x9E3779B97F4A7C15 >> 58) * line;
}

void Memory::Release::operator()(void* start) const {
  if (mapped_bytes != 0) {
    ::munmap(start, mapped_bytes);
  } else {
    std::free(start);
  }
}

std::size_t Allocations::Snapshot::find(std::uint64_t address) const {
  const auto start_of = [](const compiler::Range& range) { return reinterpret_cast<std::uint64_t>(range.base); };
  const auto after = std::ranges::upper_bound(ranges, address, {}, start_of);
  if (after == ranges.begin() || address - start_of(after[-1]) > after[-1].size) return ranges.size();
  return after - ranges.begin() - 1;
}

void Allocations::add(const std::shared_ptr<const CpuBuffer>& buffer) {
  const std::scoped_lock lock(mutex_);
  if (buffers_.size() == buffers_.capacity()) std::erase_if(buffers_, [](const auto& each) { return each.expired(); });
  buffers_.push_back(buffer);
}

Allocations::Snapshot Allocations::snapshot() {
  Snapshot result;
  const std::scoped_lock lock(mutex_);
  for (const auto& each : buffers_) {
    if (auto buffer = each.lock()) result.buffers.push_back(std::move(buffer));
  }
  for (const auto& buffer : result.buffers) result.ranges.push_back({buffer->data(), buffer->size()});
  std::ranges::sort(result.ranges, {}, &compiler::Range::base);
  return result;
}

std::uint64_t CpuBuffer::address() const {
  std::call_once(listed_, [&] { allocations_->add(shared_from_this()); });
  return reinterpret_cast<std::uint64_t>(data());
}

}  // namespace spry::device::cpu
