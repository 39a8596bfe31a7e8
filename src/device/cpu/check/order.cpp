#include "device/cpu/check/order.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace spry::device::cpu {

namespace trait = compiler::check::trait;

std::uint64_t Order::group_at(std::uint64_t time) const {
  if (time >= group_start_) return groups_ - 1;
  const Stretch& stretch = std::ranges::upper_bound(stretches_, time, {}, &Stretch::start)[-1];
  return stretch.first_group + (time - stretch.start) / stretch.duration;
}

void Order::begin_group() {
  const std::uint64_t duration = ++now_ - group_start_;
  if (groups_ != 0 && (stretches_.empty() || stretches_.back().duration != duration))
    stretches_.push_back({groups_ - 1, group_start_, duration});
  ++groups_;
  group_start_ = last_barrier_ = now_;
  drop_unpublished_releases();
  clocks_.clear();
  group_clocks_ = {};
}

// A fence just before a barrier is the usual way to release the whole workgroup's writes.
void Order::pass_barrier() {
  ++now_;
  const bool releases = std::any_of(std::ranges::upper_bound(releases_, last_barrier_, {}, &Release::time),
                                    releases_.end(), [](const Release& each) { return each.reaches_device; });
  last_barrier_ = now_;
  for (const Clocks& each : clocks_) group_clocks_.acquired = std::max(group_clocks_.acquired, each.seen);
  clocks_.clear();
  if (!releases) {
    const auto unpublished = std::ranges::upper_bound(releases_, last_published_, {}, &Release::time);
    releases_.erase(std::remove_if(unpublished, releases_.end(), std::not_fn(&Release::reaches_device)),
                    releases_.end());
    return;
  }
  drop_unpublished_releases();
  releases_.push_back({.time = now_, .group_start = group_start_, .last_barrier = now_, .reaches_device = true});
  group_clocks_.released = now_;
}

void Order::pass_subgroup_barrier(std::uint32_t gang) {
  subgroup_barriers_.resize((invocations_ + width_ - 1) / width_);
  subgroup_barriers_[gang] = ++now_;
  if (clocks_.empty()) return;
  const std::span<Clocks> lanes = std::span(clocks_).subspan(std::size_t{gang} * width_, width_);
  const std::uint64_t seen = std::ranges::max(lanes, {}, &Clocks::seen).seen;
  for (Clocks& lane : lanes) lane.seen = lane.acquired = seen;
}

void Order::fence(std::uint32_t gang, std::uint64_t lanes, unsigned traits) {
  if ((traits & trait::release) != 0) {
    releases_.push_back({++now_, group_start_, last_barrier_, subgroup_barriers_.empty() ? 0 : subgroup_barriers_[gang],
                         lanes, gang, (traits & trait::device) != 0});
    has_releases_ = true;
  }
  Clocks* first = &clocks()[std::size_t{gang} * width_];
  for_each_lane(lanes, [&](unsigned lane) {
    if ((traits & trait::release) != 0) first[lane].released = now_;
    if ((traits & trait::acquire) != 0) first[lane].acquired = first[lane].seen;
  });
}

void Order::synchronise(std::uint32_t local, std::uint64_t address, unsigned traits) {
  Clocks& own = clocks()[local];
  if (const auto found = released_through_.find(address);
      (traits & trait::reads) != 0 && found != released_through_.end()) {
    own.seen = std::max(own.seen, found->second);
  }
  if ((traits & trait::acquire) != 0) own.acquired = own.seen;
  const std::uint64_t released = std::max(own.released, group_clocks_.released);
  if ((traits & trait::writes) == 0 || released == 0) return;
  std::uint64_t& latest = released_through_[address];
  latest = std::max(latest, released);
  last_published_ = std::max(last_published_, released);
}

bool Order::orders(Record earlier, std::uint32_t local, unsigned traits) const {
  const std::uint64_t time = record::time_of(earlier);
  const std::uint32_t gang = record::local_of(earlier) / width_;
  const std::uint32_t lane = record::local_of(earlier) % width_;
  const bool is_in_group = time >= group_start_;
  if (is_in_group && gang == local / width_ && !subgroup_barriers_.empty() && time < subgroup_barriers_[gang])
    return true;

  const Clocks own = clocks_.empty() ? Clocks() : clocks_[local];
  const std::uint64_t horizon =
      std::max(group_clocks_.acquired, (traits & trait::coherent) != 0 ? own.seen : own.acquired);
  if (horizon <= time) return false;
  for (auto release = std::ranges::upper_bound(releases_, time, {}, &Release::time);
       release != releases_.end() && release->time <= horizon && release->group_start <= time; ++release) {
    const bool is_own =
        release->gang == gang && ((release->lanes >> lane & 1) != 0 || time < release->last_subgroup_barrier);
    if ((is_own || time < release->last_barrier) && (is_in_group || release->reaches_device)) return true;
  }
  return false;
}

void Order::forget() {
  const std::uint64_t groups = groups_;
  *this = Order(width_, invocations_);
  groups_ = groups;
  now_ = group_start_ = last_barrier_ = 1;
}

void Order::drop_unpublished_releases() {
  while (!releases_.empty() && releases_.back().time > last_published_) releases_.pop_back();
}

std::vector<Order::Clocks>& Order::clocks() {
  if (clocks_.empty()) clocks_.resize((invocations_ + width_ - 1) / width_ * std::size_t{width_});
  return clocks_;
}

}  // namespace spry::device::cpu
