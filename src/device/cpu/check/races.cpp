#include "device/cpu/check/races.hpp"

#include <utility>

namespace spry::device::cpu {
namespace {

namespace trait = compiler::check::trait;

enum class Kind { read, write, update };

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
        recent_(access.identities != nullptr ? 1 : record::make(order.last_barrier(), 0)),
        // What earlier workgroups did to shared memory was done to their own.
        foreign_(access.identities != nullptr || (traits_ & trait::shared) != 0
                     ? 0
                     : record::make(order.group_start(), 0) - 1),
        identity_(access.identities != nullptr ? ~(record::make(0, 1) - 1) : record::make(1, 0) - record::make(0, 1)) {}

  void run() {
    std::uint64_t last_address = 0;
    std::size_t quiet_repeats = 0;
    const Record first = record::make(order_.now(), access_.first_local) | common_;
    for (std::uint64_t lanes = access_.lanes; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = std::countr_zero(lanes);
      const std::uint64_t address = access_.bases[lane] + access_.offsets[lane];
      // Once two lanes have shared a place in peace, further ones change nothing.
      if (address != std::exchange(last_address, address)) quiet_repeats = 0;
      if (kind != Kind::write && quiet_repeats == 2 && !order_.has_releases()) continue;
      const Record own =
          access_.identities != nullptr ? access_.identities[lane] | common_ : first + record::make(0, lane);
      const Conflict conflict = visit(address, own);
      if (conflict.earlier != 0) conflicts_.push_back({lane, conflict.earlier, conflict.earlier_reads});
      quiet_repeats = conflict.earlier != 0 ? 3 : quiet_repeats + 1;
    }
  }

 private:
  [[nodiscard]] bool is_concurrent(Record earlier, Record own) const {
    const bool may_be = earlier >= recent_ ? ((earlier ^ own) & identity_) != 0 : earlier - 1 < foreign_;
    return may_be && !(order_.may_order() && order_.orders(earlier, record::local_of(own), traits_));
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
      if (page.planes[plane] == nullptr || conflict.earlier != 0) return;
      const Record earlier = page.planes[plane][cell];
      if ((earlier & own & record::atomic) == 0 && is_concurrent(earlier, own))
        conflict = {.earlier = earlier, .earlier_reads = plane == Shadow::read || plane == Shadow::second_read};
    };
    if (kind != Kind::read) {
      compare(Shadow::read);
      compare(Shadow::second_read);
    }
    compare(Shadow::write);
    if (kind != Kind::update) {
      compare(Shadow::update);
      compare(Shadow::second_update);
    }
    if (kind == Kind::write) {
      shadow_.plane(page, Shadow::write)[cell] = own;
      return;
    }
    Record& first = shadow_.plane(page, kind == Kind::read ? Shadow::read : Shadow::update)[cell];
    if (!is_concurrent(first, own)) {
      first = own;
      return;
    }
    Record& second = shadow_.plane(page, kind == Kind::read ? Shadow::second_read : Shadow::second_update)[cell];
    if (!is_concurrent(second, own)) second = own;
  }

  const GangAccess& access_;
  const Order& order_;
  Shadow& shadow_;
  std::vector<Conflict>& conflicts_;
  const unsigned traits_;
  const std::uint64_t bytes_;
  const Record common_;    // The bits that all lanes' records have.
  const Record recent_;    // Records from here up have no barrier after them.
  const Record foreign_;   // Records from one to here are other workgroups'.
  const Record identity_;  // The bits that tell recent invocations apart.
};

}  // namespace

void find_races(const GangAccess& access, const Order& order, Shadow& shadow, std::vector<Conflict>& conflicts) {
  const unsigned traits = access.request.traits;
  if ((traits & trait::writes) == 0) {
    RaceFinder<Kind::read>(access, order, shadow, conflicts).run();
  } else if ((traits & trait::atomic) == 0) {
    RaceFinder<Kind::write>(access, order, shadow, conflicts).run();
  } else {
    RaceFinder<Kind::update>(access, order, shadow, conflicts).run();
  }
  shadow.trim();
}

}  // namespace spry::device::cpu
