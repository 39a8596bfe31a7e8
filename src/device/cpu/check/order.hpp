// Which earlier accesses happen before an invocation's next one.
//
// One thread runs all workgroups in turn, so a counter is a clock; it ticks at each workgroup, barrier and fence.
// Program order and barriers are exact. Releases and acquires use Lamport's clocks in place of a vector for each
// invocation: an acquire orders whatever was released no later than the release that it read. That is never too
// strict, and at worst takes one flag for another.
#pragma once

#include <bit>
#include <unordered_map>
#include <vector>

#include "device/cpu/check/shadow.hpp"

namespace spry::device::cpu {

/// Calls `visit` with the index of each bit that is set.
template <class Visit>
void for_each_lane(std::uint64_t lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

class Order {
 public:
  Order() = default;
  Order(std::uint32_t width, std::uint32_t invocations) : width_(width), invocations_(invocations) {}

  [[nodiscard]] std::uint64_t now() const { return now_; }
  [[nodiscard]] std::uint64_t group_start() const { return group_start_; }
  [[nodiscard]] std::uint64_t last_barrier() const { return last_barrier_; }
  /// The workgroup of a time, counted in the order in which they ran.
  [[nodiscard]] std::uint64_t group_at(std::uint64_t time) const;

  void begin_group();
  void pass_barrier();
  void pass_subgroup_barrier(std::uint32_t gang, std::uint64_t lanes);
  void fence(std::uint32_t gang, std::uint64_t lanes, unsigned traits);
  /// Passes on what has been released through an address, and takes what it holds.
  void synchronise(std::uint32_t local, std::uint64_t address, unsigned traits);
  /// Whether `synchronise` has anything to do.
  [[nodiscard]] bool has_releases() const { return has_releases_; }

  /// Whether `orders` can be true.
  [[nodiscard]] bool may_order() const { return last_published_ != 0 || !subgroup_barriers_.empty(); }
  /// For a record that neither program order nor a workgroup's barrier puts first.
  [[nodiscard]] bool orders(Record earlier, std::uint32_t local, unsigned traits) const;

  /// Whether the clock or the releases have outgrown their limits, so that all history must be forgotten.
  [[nodiscard]] bool is_full() const {
    return now_ + 2 >= record::time_limit || releases_.size() + released_through_.size() > most_releases;
  }
  void forget();

 private:
  static constexpr std::size_t most_releases = 1 << 20;

  /// Covers what its lanes did before it, and what they knew to be done.
  struct Release {
    std::uint64_t time = 0;
    std::uint64_t group_start = 0;
    std::uint64_t last_barrier = 0;
    std::uint64_t last_subgroup_barrier = 0;
    std::uint64_t acquired = 0;   // The latest that its lanes had.
    std::uint64_t lanes = 0;      // None for a whole workgroup's, at a barrier.
    std::uint64_t published = 0;  // The lanes that have since written atomically.
    std::uint32_t gang = 0;
    bool reaches_device = false;
  };

  struct Clocks {
    std::uint64_t released = 0;  // The time of its last release.
    std::uint64_t released_to_device = 0;
    std::uint64_t seen = 0;  // The latest that its atomics have read.
    std::uint64_t acquired = 0;
    std::uint64_t acquired_from_device = 0;

    void acquire(unsigned traits) {
      if ((traits & compiler::check::trait::acquire) == 0) return;
      acquired = seen;
      if ((traits & compiler::check::trait::device) != 0) acquired_from_device = seen;
    }
  };

  /// Workgroups that each took the same time.
  struct Stretch {
    std::uint64_t first_group = 0;
    std::uint64_t start = 0;
    std::uint64_t duration = 0;
  };

  [[nodiscard]] bool was_released(Record earlier, std::uint64_t horizon) const;
  [[nodiscard]] bool carried_release(Record atomic, std::uint64_t horizon) const;
  [[nodiscard]] std::uint64_t last_subgroup_barrier(std::uint32_t local) const {
    return subgroup_barriers_.empty() ? 0 : subgroup_barriers_[local];
  }
  void drop_unpublished_releases();
  std::vector<Clocks>& clocks();

  std::uint32_t width_ = 1;
  std::uint32_t invocations_ = 0;
  std::uint64_t now_ = 0;
  std::uint64_t group_start_ = 0;
  std::uint64_t last_barrier_ = 0;
  std::uint64_t groups_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<std::uint64_t> subgroup_barriers_;  // The last of each invocation; empty until there is one.

  bool has_releases_ = false;
  std::vector<Clocks> clocks_;  // By local index; empty until the workgroup needs them.
  Clocks group_clocks_;         // What its barriers have given to every invocation.
  std::vector<Release> releases_;
  std::uint64_t last_published_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> released_through_;  // By address.
};

}  // namespace spry::device::cpu
