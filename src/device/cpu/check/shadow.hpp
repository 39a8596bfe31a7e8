// Who last touched each piece of memory, and when.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "compiler/check/abi.hpp"

namespace spry::device::cpu {

/// One access: from the top its time, its invocation's local index, whether it is atomic, and its site. Zero is none.
using Record = std::uint64_t;

namespace record {
constexpr Record atomic = Record{1} << compiler::check::site_bits;
constexpr unsigned local_shift = compiler::check::site_bits + 1;
constexpr unsigned time_shift = local_shift + 12;
constexpr std::uint64_t time_limit = std::uint64_t{1} << (64 - time_shift);

constexpr Record make(std::uint64_t time, std::uint64_t local) { return time << time_shift | local << local_shift; }
constexpr std::uint64_t time_of(Record record) { return record >> time_shift; }
constexpr std::uint32_t local_of(Record record) { return (record & (make(1, 0) - 1)) >> local_shift; }
constexpr std::uint32_t site_of(Record record) { return record & (atomic - 1); }
}  // namespace record

/// Records by address, in pages that are made when they are first touched.
///
/// A cell is as large as a page's accesses allow, and a page has only the planes that they need. Where that comes to
/// more than twice the memory itself, the oldest pages are packed as runs.
class Shadow {
 public:
  static constexpr unsigned page_shift = 12;
  static constexpr std::uint64_t page_bytes = std::uint64_t{1} << page_shift;

  /// Two readers are kept because one of them may turn out to be the writer; likewise two atomic updates.
  enum Plane : std::uint8_t { write, read, second_read, update, second_update, plane_count };

  struct Page {
    unsigned cell_shift = 4;
    std::array<Record*, plane_count> planes{};  // Null where it has none.
    std::array<Record, plane_count> newest{};   // No record in the plane is of a later time.
  };

  /// The page of an address, with cells of at most `1 << cell_shift` bytes. It is valid until `trim`.
  Page& page_at(std::uint64_t address, unsigned cell_shift) {
    const std::uint64_t number = address >> page_shift;
    const Recent& recent = recent_[number % recent_.size()];
    return recent.number == number && recent.page->cell_shift <= cell_shift ? *recent.page : find(number, cell_shift);
  }
  /// For writing records of the same time as `record`.
  Record* plane(Page& page, Plane which, Record record) {
    page.newest[which] = record;
    return page.planes[which] != nullptr ? page.planes[which] : add_plane(page, which);
  }

  /// Each access pays for packing a few cells. Scattered accesses would otherwise pack and unpack a page each.
  void trim(std::uint64_t accessed_words) {
    credit_ += static_cast<std::int64_t>(4 * accessed_words);
    if (open_bytes_ > least_open_bytes) pack_oldest();
  }
  void clear();

 private:
  static constexpr std::uint64_t least_open_bytes = 24 << 20;

  struct Run {
    Record first;
    std::int32_t step;
    std::uint32_t count;
  };

  struct Stored : Page {
    std::array<std::vector<Record>, plane_count> cells;
    std::array<std::vector<Run>, plane_count> runs;  // In place of the cells, while it is packed.
    bool is_open = false;
  };

  struct Recent {
    std::uint64_t number = ~0ULL;
    Page* page = nullptr;
  };

  Page& find(std::uint64_t number, unsigned cell_shift);
  Record* add_plane(Page& page, Plane which);
  void remove_plane(Stored& page, std::size_t which);
  void split_cells(Stored& page, unsigned cell_shift);
  void pack_oldest();
  void pack(Stored& page);
  void unpack(Stored& page);

  std::unordered_map<std::uint64_t, Stored> pages_;
  std::array<Recent, 1024> recent_;
  std::deque<std::uint64_t> open_;  // The pages that have not been offered for packing since they were last looked up.
  std::uint64_t open_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::int64_t credit_ = 0;                 // In cells.
  std::vector<std::vector<Record>> spare_;  // Planes of the usual size, which save the system zeroing new ones.
};

}  // namespace spry::device::cpu
