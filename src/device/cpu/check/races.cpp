#include "device/cpu/check/races.hpp"

namespace spry::device::cpu {
namespace {

namespace trait = compiler::check::trait;

enum class Kind { read, write, update };

/// Tells the records that program order or a workgroup's barrier puts first from the others.
struct Window {
  Record recent = 0;    // Records from here up have no barrier after them.
  Record foreign = 0;   // Records from one to here are other workgroups'.
  Record identity = 0;  // The bits that tell recent invocations apart.

  /// Not zero if so. It has no branch, so that loops over it vectorise.
  [[nodiscard]] Record doubt(Record earlier, Record own) const {
    return (earlier >= recent ? (earlier ^ own) & identity : 0) | (earlier - 1 < foreign ? 1 : 0);
  }
  [[nodiscard]] bool may_be_concurrent(Record earlier, Record own) const { return doubt(earlier, own) != 0; }
};

Window window_for(const GangAccess& access, const Order& order) {
  if (access.identities != nullptr) return {.recent = 1, .identity = ~(record::make(0, 1) - 1)};
  // What earlier workgroups did to shared memory was done to their own.
  const bool is_shared = (access.request.traits & trait::shared) != 0;
  return {record::make(order.last_barrier(), 0), is_shared ? 0 : record::make(order.group_start(), 0) - 1,
          record::make(1, 0) - record::make(0, 1)};
}

template <Kind kind>
class RaceFinder {
 public:
  RaceFinder(const GangAccess& access, const Order& order, Shadow& shadow, std::vector<Conflict>& conflicts)
      : access_(access),
        order_(order),
        shadow_(shadow),
        conflicts_(conflicts),
        traits_(access.request.traits),
        bytes_(access.request.detail),
        common_(access.request.site | ((traits_ & trait::atomic) != 0 ? record::atomic : 0)),
        window_(window_for(access, order)) {}

  void run() {
    std::uint64_t lanes = access_.lanes;
    if (kind != Kind::write && lanes != 0 && changes_nothing()) return;
    // Once two lanes have shared a place in peace, further ones change nothing.
    const bool may_skip = kind != Kind::write && !order_.has_releases();
    while (lanes != 0) {
      const unsigned first = std::countr_zero(lanes);
      const std::uint64_t address = address_of(first);
      const unsigned end = first + std::countr_one(lanes >> first);
      const std::uint64_t step = first + 1 < end && address_of(first + 1) == address ? 0 : bytes_;
      unsigned next = first + 1;
      if (is_uniform() || (lanes == access_.lanes && is_one_run(first, end, step))) next = end;
      while (next < end && address_of(next) == address + (next - first) * step) ++next;
      lanes &= ~(~0ULL >> (64 - next));

      if (step != 0 && next - first > 1 && record_quiet_row(address, first, next - first)) continue;
      const std::size_t conflicts = conflicts_.size();
      for (unsigned lane = first; lane < next; ++lane) {
        if (step == 0 && lane == first + 2 && may_skip && conflicts_.size() == conflicts) break;
        const Conflict conflict = visit(address + (lane - first) * step, record_of(lane));
        if (conflict.earlier != 0) conflicts_.push_back({lane, conflict.earlier, conflict.earlier_reads});
      }
    }
  }

 private:
  static constexpr Shadow::Plane first_plane = kind == Kind::read    ? Shadow::read
                                               : kind == Kind::write ? Shadow::write
                                                                     : Shadow::update;
  static constexpr Shadow::Plane second_plane = kind == Kind::read ? Shadow::second_read : Shadow::second_update;

  [[nodiscard]] bool meets_updates() const {
    return kind != Kind::update || ((traits_ & trait::narrow) != 0 && window_.foreign != 0);
  }
  [[nodiscard]] bool is_uniform() const { return (access_.bases.index_mask | access_.offsets.index_mask) == 0; }
  [[nodiscard]] std::uint64_t address_of(unsigned lane) const { return access_.bases[lane] + access_.offsets[lane]; }
  [[nodiscard]] Record record_of(unsigned lane) const {
    return common_ | (access_.identities != nullptr ? access_.identities[lane]
                                                    : record::make(order_.now(), access_.first_local + lane));
  }

  [[nodiscard]] bool is_concurrent(Record earlier, Record own) const {
    return window_.may_be_concurrent(earlier, own) &&
           !(order_.may_order() && order_.orders(earlier, record::local_of(own), traits_));
  }

  [[nodiscard]] bool is_one_run(std::size_t first, std::size_t end, std::uint64_t step) const {
    if (access_.bases.index_mask != 0) return false;
    const std::uint64_t* offsets = access_.offsets.values;
    std::uint64_t differences = 0;
    std::uint64_t expected = offsets[first];
    for (std::size_t lane = first; lane < end; ++lane, expected += step) differences |= offsets[lane] ^ expected;
    return differences == 0;
  }

  /// Whether a plane can hold nothing that is concurrent with this access.
  [[nodiscard]] bool is_past(const Shadow::Page& page, Shadow::Plane plane) const {
    return page.planes[plane] == nullptr || (window_.foreign == 0 && page.newest[plane] < window_.recent);
  }

  /// Whether nobody could conflict, and two invocations have already done the same to each cell since the last barrier.
  bool changes_nothing() {
    if (access_.identities != nullptr || order_.may_order()) return false;
    std::uint64_t page_start = 0;
    const Record* seconds = nullptr;
    const unsigned cell_shift = std::countr_zero(bytes_);
    const std::uint64_t stray_bits = ~(Shadow::page_bytes - bytes_);
    for (std::uint64_t lanes = is_uniform() ? std::bit_floor(access_.lanes) : access_.lanes; lanes != 0;
         lanes &= lanes - 1) {
      const std::uint64_t address = address_of(std::countr_zero(lanes));
      if (seconds == nullptr || ((address - page_start) & stray_bits) != 0) {
        seconds = seconds_if_quiet(shadow_.page_at(address, std::countr_zero(address | bytes_)));
        if (seconds == nullptr) return false;
        page_start = address - address % Shadow::page_bytes;
      }
      if (seconds[(address - page_start) >> cell_shift] < window_.recent) return false;
    }
    return true;
  }

  [[nodiscard]] const Record* seconds_if_quiet(const Shadow::Page& page) const {
    const bool is_quiet = bytes_ == std::uint64_t{1} << page.cell_shift && is_past(page, Shadow::write) &&
                          (kind == Kind::read || (is_past(page, Shadow::read) && is_past(page, Shadow::second_read))) &&
                          (!meets_updates() || (is_past(page, Shadow::update) && is_past(page, Shadow::second_update)));
    return is_quiet ? page.planes[second_plane] : nullptr;
  }

  /// The usual case, without a branch for each lane: neighbours touch neighbouring cells and meet nobody. Where that
  /// is not so, it changes nothing and gives false.
  bool record_quiet_row(std::uint64_t address, unsigned first_lane, unsigned count) {
    const std::uint64_t place = address % Shadow::page_bytes;
    if (access_.identities != nullptr || order_.may_order() || place + count * bytes_ > Shadow::page_bytes)
      return false;
    Shadow::Page& page = shadow_.page_at(address, std::countr_zero(address | bytes_));
    if (bytes_ != std::uint64_t{1} << page.cell_shift) return false;
    const std::size_t cell = place >> page.cell_shift;
    const Window window = window_;  // A copy, which the stores below cannot change.
    const Record own = record_of(first_lane);
    const auto meets = [&](Shadow::Plane plane) {
      if (is_past(page, plane)) return false;
      const Record* cells = page.planes[plane] + cell;
      Record doubts = 0;
      for (std::size_t i = 0; i < count; ++i) doubts |= window.doubt(cells[i], own + record::make(0, i));
      return doubts != 0;
    };
    if (meets(Shadow::write) || (kind != Kind::read && (meets(Shadow::read) || meets(Shadow::second_read))) ||
        (meets_updates() && (meets(Shadow::update) || meets(Shadow::second_update))))
      return false;

    Record* firsts = shadow_.plane(page, first_plane, own) + cell;
    if (kind == Kind::write || !meets(first_plane)) {
      for (std::size_t i = 0; i < count; ++i) firsts[i] = own + record::make(0, i);
      return true;
    }
    Record* seconds = shadow_.plane(page, second_plane, own) + cell;
    for (std::size_t i = 0; i < count; ++i) {
      const Record each = own + record::make(0, i);
      const Record first = firsts[i];
      const Record second = seconds[i];
      const Record newer_second = window.doubt(second, each) != 0 ? second : each;
      firsts[i] = window.doubt(first, each) != 0 ? first : each;
      seconds[i] = window.doubt(first, each) != 0 ? newer_second : second;
    }
    return true;
  }

  Conflict visit(std::uint64_t address, Record own) {
    Conflict conflict;
    const std::uint64_t end = address + bytes_;
    const unsigned alignment = std::countr_zero(address | bytes_);
    while (address < end) {
      Shadow::Page& page = shadow_.page_at(address, alignment);
      visit_cell(page, address % Shadow::page_bytes >> page.cell_shift, own, conflict);
      address += std::uint64_t{1} << page.cell_shift;
    }
    return conflict;
  }

  void visit_cell(Shadow::Page& page, std::size_t cell, Record own, Conflict& conflict) {
    const auto compare = [&](Shadow::Plane plane) {
      if (is_past(page, plane) || conflict.earlier != 0) return;
      const Record earlier = page.planes[plane][cell];
      const bool is_out_of_scope = (traits_ & trait::narrow) != 0 && earlier - 1 < window_.foreign;
      if (((earlier & own & record::atomic) == 0 || is_out_of_scope) && is_concurrent(earlier, own))
        conflict = {.earlier = earlier, .earlier_reads = plane == Shadow::read || plane == Shadow::second_read};
    };
    if (kind != Kind::read) {
      compare(Shadow::read);
      compare(Shadow::second_read);
    }
    compare(Shadow::write);
    if (meets_updates()) {
      compare(Shadow::update);
      compare(Shadow::second_update);
    }
    Record& first = shadow_.plane(page, first_plane, own)[cell];
    if (kind == Kind::write || !is_concurrent(first, own)) {
      first = own;
      return;
    }
    Record& second = shadow_.plane(page, second_plane, own)[cell];
    if (!is_concurrent(second, own)) second = own;
  }

  const GangAccess& access_;
  const Order& order_;
  Shadow& shadow_;
  std::vector<Conflict>& conflicts_;
  const unsigned traits_;
  const std::uint64_t bytes_;
  const Record common_;  // The bits that all lanes' records have.
  const Window window_;
};

void find_races_of_any_kind(const GangAccess& access, const Order& order, Shadow& shadow,
                            std::vector<Conflict>& conflicts) {
  const unsigned traits = access.request.traits;
  if ((traits & trait::writes) == 0) {
    RaceFinder<Kind::read>(access, order, shadow, conflicts).run();
  } else if ((traits & trait::atomic) == 0) {
    RaceFinder<Kind::write>(access, order, shadow, conflicts).run();
  } else {
    RaceFinder<Kind::update>(access, order, shadow, conflicts).run();
  }
  shadow.trim(std::popcount(access.lanes) * ((access.request.detail + std::uint64_t{3}) / 4));
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] void find_races_with_avx2(const GangAccess& access,
                                                                                const Order& order, Shadow& shadow,
                                                                                std::vector<Conflict>& conflicts) {
  find_races_of_any_kind(access, order, shadow, conflicts);
}
#endif

}  // namespace

void find_races(const GangAccess& access, const Order& order, Shadow& shadow, std::vector<Conflict>& conflicts) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return find_races_with_avx2(access, order, shadow, conflicts);
#endif
  find_races_of_any_kind(access, order, shadow, conflicts);
}

}  // namespace spry::device::cpu
