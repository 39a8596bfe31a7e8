#include "device/cpu/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

constexpr std::size_t alignment = 256;  // What CUDA programs count on.
constexpr std::size_t page = 4096;
constexpr std::size_t least_mapped = std::size_t{1} << 20;

std::uint64_t physical_memory() {
  return static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
}

/// Where to ask for the next memory with margins. The places are further apart than an `int` index of floats reaches,
/// so a wild access meets no other allocation, and freed addresses come back late. Where one is taken the system
/// chooses, and merges neighbours, which keeps a program with very many allocations within the limit on mappings.
void* next_lonely_place() {
  constexpr std::uint64_t first = std::uint64_t{1} << 45;
  constexpr std::uint64_t spacing = (std::uint64_t{9} << 30) + 74565 * page;  // No round index is a multiple of it.
  constexpr std::uint64_t places = 4096;
  static std::atomic<std::uint64_t> taken = 0;
  return reinterpret_cast<void*>(first + taken++ % places * spacing);
}

}  // namespace

Memory::Memory(std::uint64_t size, std::uint64_t margin) : size_(size) {
  const bool mapped = size >= least_mapped || margin != 0;  // Margins then take addresses, but no memory.
  const std::size_t total = size + 2 * margin + compiler::range_padding + (mapped ? page : alignment);
  void* start = nullptr;
  if (!mapped) {
    start = std::calloc(total, 1);
  } else if (size < physical_memory()) {
    start = ::mmap(margin != 0 ? next_lonely_place() : nullptr, total, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (start == nullptr || start == MAP_FAILED)
    bad_request("there is not enough memory for {} MiB on the CPU device", size >> 20);
  start_ = {start, {mapped ? total : 0}};
  const auto address = reinterpret_cast<std::uintptr_t>(start) + margin;
  data_ = static_cast<std::byte*>(start) + margin + (0 - address) % alignment;
  if (!mapped) return;
#ifdef MADV_HUGEPAGE
  ::madvise(start, total, size >= least_mapped ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  // Arrays that are walked in step would otherwise all fall in the same cache sets.
  data_ += (address / page * 0x9E3779B97F4A7C15 >> 60) * alignment;
}

void Memory::discard() {
  if (mapped_bytes() != 0) ::madvise(start_.get(), mapped_bytes(), MADV_DONTNEED);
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
  const auto margin = [&](const compiler::Range& range) { return has_margins ? margin_of(range.size) : 0; };
  if (after != ranges.begin() && address - start_of(after[-1]) <= after[-1].size + margin(after[-1]))
    return after - ranges.begin() - 1;
  return after != ranges.end() && start_of(*after) - address <= margin(*after) ? after - ranges.begin() : ranges.size();
}

void Allocations::add_to(WeakBuffers& list, const std::shared_ptr<const CpuBuffer>& buffer) {
  const std::scoped_lock lock(mutex_);
  if (list.size() == list.capacity()) std::erase_if(list, [](const auto& each) { return each.expired(); });
  list.push_back(buffer);
}

std::vector<std::shared_ptr<const CpuBuffer>> Allocations::living(const WeakBuffers& list) {
  std::vector<std::shared_ptr<const CpuBuffer>> buffers;
  const std::scoped_lock lock(mutex_);
  for (const auto& each : list) {
    if (auto buffer = each.lock()) buffers.push_back(std::move(buffer));
  }
  std::ranges::sort(buffers, {}, &CpuBuffer::data);
  return buffers;
}

void Allocations::add(const std::shared_ptr<const CpuBuffer>& buffer) { add_to(buffers_, buffer); }

Allocations::Snapshot Allocations::snapshot() {
  Snapshot result{.buffers = living(buffers_), .has_margins = flat_addresses};
  for (const auto& buffer : result.buffers) result.ranges.push_back({buffer->data(), buffer->size()});
  return result;
}

void Allocations::add_fresh(const std::shared_ptr<const CpuBuffer>& buffer) {
  add_to(fresh_, buffer);
  has_fresh_ = true;
}

std::vector<std::shared_ptr<const CpuBuffer>> Allocations::fresh_buffers() {
  std::vector<std::shared_ptr<const CpuBuffer>> buffers = living(fresh_);
  std::erase_if(buffers, [](const auto& buffer) { return !buffer->unset.any(); });
  return buffers;
}

void Allocations::forget_fresh_buffers() {
  if (!has_fresh_) return;
  has_fresh_ = false;
  std::unique_lock lock(mutex_);
  const WeakBuffers fresh = std::exchange(fresh_, {});
  lock.unlock();
  for (const auto& buffer : living(fresh)) buffer->unset.forget();
}

void Allocations::free(Memory memory) {
  constexpr std::uint64_t most_kept_bytes = 64 << 20;
  // For the checker, what counts is memory that is not given back, and a little for each mapping. Otherwise addresses
  // count, of which a process may be allowed few.
  const bool is_checked = keeps_freed_;
  const std::uint64_t cost =
      is_checked ? std::min<std::uint64_t>(memory.size(), least_mapped) + page : memory.mapped_bytes();
  if (!is_checked && (!flat_addresses || cost > most_kept_bytes)) return;
  memory.discard();
  const std::scoped_lock lock(mutex_);
  freed_.push_back({std::move(memory), cost});
  for (freed_bytes_ += cost; freed_bytes_ > most_kept_bytes; freed_.pop_front()) freed_bytes_ -= freed_.front().cost;
}

bool Allocations::was_freed(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  return std::any_of(freed_.rbegin(), freed_.rend(), [&](const Freed& freed) {
    return address - reinterpret_cast<std::uint64_t>(freed.memory.data()) <= freed.memory.size();
  });
}

void CpuBuffer::mark_fresh() const {
  unset.unset_all(size());
  allocations_->add_fresh(shared_from_this());
}

std::uint64_t CpuBuffer::address() const {
  std::call_once(listed_, [&] { allocations_->add(shared_from_this()); });
  return reinterpret_cast<std::uint64_t>(data());
}

}  // namespace spry::device::cpu
