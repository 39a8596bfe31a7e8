#include "device/cpu/check/shadow.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace spry::device::cpu {
namespace {

constexpr std::size_t usual_cells = Shadow::page_bytes / 4;
constexpr std::size_t most_spare_planes = 4096;

template <class Item>
std::uint64_t bytes_of(const std::array<std::vector<Item>, Shadow::plane_count>& planes) {
  std::uint64_t count = 0;
  for (const std::vector<Item>& plane : planes) count += plane.size();
  return count * sizeof(Item);
}

}  // namespace

Shadow::Page& Shadow::find(std::uint64_t number, unsigned cell_shift) {
  Stored& page = pages_[number];
  if (!std::exchange(page.is_open, true)) {
    open_.push_back(number);
    open_bytes_ += bytes_of(page.cells);
    unpack(page);
  }
  if (page.cell_shift > cell_shift) split_cells(page, cell_shift);
  recent_[number % recent_.size()] = {number, &page};
  return page;
}

Record* Shadow::add_plane(Page& page, Plane which) {
  std::vector<Record>& cells = static_cast<Stored&>(page).cells[which];
  const std::size_t count = page_bytes >> page.cell_shift;
  if (count == usual_cells && !spare_.empty()) {
    cells = std::move(spare_.back());
    spare_.pop_back();
  }
  cells.assign(count, 0);
  open_bytes_ += count * sizeof(Record);
  total_bytes_ += count * sizeof(Record);
  return page.planes[which] = cells.data();
}

void Shadow::remove_plane(Stored& page, std::size_t which) {
  std::vector<Record> cells = std::exchange(page.cells[which], {});
  page.planes[which] = nullptr;
  total_bytes_ -= cells.size() * sizeof(Record);
  if (cells.size() == usual_cells && spare_.size() < most_spare_planes) spare_.push_back(std::move(cells));
}

void Shadow::split_cells(Stored& page, unsigned cell_shift) {
  const unsigned splits = std::exchange(page.cell_shift, cell_shift) - cell_shift;
  for (std::size_t which = 0; which < plane_count; ++which) {
    if (page.planes[which] == nullptr) continue;
    const std::vector<Record> old = page.cells[which];
    open_bytes_ -= old.size() * sizeof(Record);
    remove_plane(page, which);
    Record* cells = add_plane(page, static_cast<Plane>(which));
    for (std::size_t i = 0; i < old.size() << splits; ++i) cells[i] = old[i >> splits];
  }
}

void Shadow::pack_oldest() {
  while (credit_ > 0 && open_bytes_ > least_open_bytes &&
         total_bytes_ > least_open_bytes + 2 * page_bytes * pages_.size()) {
    const std::uint64_t number = open_.front();
    open_.pop_front();
    Stored& page = pages_.at(number);
    page.is_open = false;
    open_bytes_ -= bytes_of(page.cells);
    if (Recent& recent = recent_[number % recent_.size()]; recent.number == number) recent = {};
    credit_ -= static_cast<std::int64_t>(bytes_of(page.cells) / sizeof(Record));
    pack(page);
  }
}

// Neighbouring cells tend to come from neighbouring invocations at one time. A plane where they do not stays as it is.
void Shadow::pack(Stored& page) {
  std::vector<Run> runs;
  for (std::size_t which = 0; which < plane_count; ++which) {
    const std::vector<Record>& cells = page.cells[which];
    runs.clear();
    for (std::size_t i = 0; i < cells.size() && runs.size() * 3 < cells.size(); i += runs.back().count) {
      Run run{cells[i], i + 1 < cells.size() ? static_cast<std::int32_t>(cells[i + 1] - cells[i]) : 0, 1};
      while (i + run.count < cells.size() && cells[i + run.count] == cells[i + run.count - 1] + run.step) ++run.count;
      runs.push_back(run);
    }
    if (runs.size() * 3 >= cells.size()) continue;
    page.runs[which] = runs;
    remove_plane(page, which);
  }
  total_bytes_ += bytes_of(page.runs);
}

void Shadow::unpack(Stored& page) {
  total_bytes_ -= bytes_of(page.runs);
  for (std::size_t which = 0; which < plane_count; ++which) {
    if (page.runs[which].empty()) continue;
    Record* cell = add_plane(page, static_cast<Plane>(which));
    for (const Run& run : std::exchange(page.runs[which], {})) {
      for (std::int64_t i = 0; i < run.count; ++i) *cell++ = run.first + i * run.step;
    }
  }
}

void Shadow::clear() {
  if (pages_.empty()) return;
  for (auto& [number, page] : pages_) {
    for (std::size_t which = 0; which < plane_count; ++which) remove_plane(page, which);
    recent_[number % recent_.size()] = {};
  }
  pages_ = decltype(pages_)();
  open_.clear();
  open_bytes_ = total_bytes_ = 0;
  credit_ = 0;
}

}  // namespace spry::device::cpu
