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
  releases_.push_back(
      {.time = now_, .group_start = group_start_, .last_barrier = now_, .published = ~0ULL, .reaches_device = true});
  group_clocks_.released = now_;
}

void Order::pass_subgroup_barrier(std::uint32_t gang, std::uint64_t lanes) {
  const std::size_t first = std::size_t{gang} * width_;
  subgroup_barriers_.resize(invocations_);
  ++now_;
  for_each_lane(lanes, [&](unsigned lane) { subgroup_barriers_[first + lane] = now_; });
  if (clocks_.empty()) return;
  std::uint64_t seen = 0;
  for_each_lane(lanes, [&](unsigned lane) { seen = std::max(seen, clocks_[first + lane].seen); });
  for_each_lane(lanes, [&](unsigned lane) {
    clocks_[first + lane].seen = seen;
    clocks_[first + lane].acquire(trait::acquire | trait::device);
  });
}

void Order::fence(std::uint32_t gang, std::uint64_t lanes, unsigned traits) {
  const bool releases = (traits & trait::release) != 0;
  Release release{.time = ++now_,
                  .group_start = group_start_,
                  .last_barrier = last_barrier_,
                  .acquired = group_clocks_.acquired,
                  .lanes = lanes,
                  .gang = gang,
                  .reaches_device = (traits & trait::device) != 0};
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t local = gang * width_ + lane;
    Clocks& own = clocks()[local];
    own.acquire(traits);
    if (releases) own.released = now_;
    if (releases && release.reaches_device) own.released_to_device = now_;
    release.acquired = std::max(release.acquired, own.acquired);
    release.last_subgroup_barrier = std::max(release.last_subgroup_barrier, last_subgroup_barrier(local));
  });
  if (releases) releases_.push_back(release);
  has_releases_ |= releases;
}

void Order::synchronise(std::uint32_t local, std::uint64_t address, unsigned traits) {
  Clocks& own = clocks()[local];
  if (const auto found = released_through_.find(address);
      (traits & trait::reads) != 0 && found != released_through_.end()) {
    own.seen = std::max(own.seen, found->second);
  }
  own.acquire(traits);
  const std::uint64_t released = std::max(own.released, group_clocks_.released);
  if ((traits & trait::writes) == 0 || released == 0) return;
  std::uint64_t& latest = released_through_[address];
  latest = std::max(latest, released);
  last_published_ = std::max(last_published_, released);
  for (const std::uint64_t time : {own.released, own.released_to_device}) {
    const auto release = std::ranges::lower_bound(releases_, time, {}, &Release::time);
    if (release == releases_.end() || release->time != time) continue;
    // A subgroup's barrier after its fence is as a workgroup's.
    release->published |= last_subgroup_barrier(local) > time ? release->lanes : std::uint64_t{1} << local % width_;
  }
}

bool Order::orders(Record earlier, std::uint32_t local, unsigned traits) const {
  const std::uint64_t time = record::time_of(earlier);
  const std::uint32_t other = record::local_of(earlier);
  if (time >= group_start_ && other / width_ == local / width_ &&
      time < std::min(last_subgroup_barrier(other), last_subgroup_barrier(local)))
    return true;
  const Clocks own = clocks_.empty() ? Clocks() : clocks_[local];
  const std::uint64_t seen = std::max(group_clocks_.acquired, own.seen);
  const std::uint64_t acquired = time >= group_start_ ? own.acquired : own.acquired_from_device;
  return was_released(earlier, (traits & trait::coherent) != 0 ? seen : std::max(group_clocks_.acquired, acquired)) ||
         ((earlier & record::atomic) != 0 && carried_release(earlier, seen));
}

bool Order::was_released(Record earlier, std::uint64_t horizon) const {
  const std::uint64_t time = record::time_of(earlier);
  if (horizon <= time) return false;
  const std::uint32_t gang = record::local_of(earlier) / width_;
  const std::uint64_t lane = std::uint64_t{1} << record::local_of(earlier) % width_;
  std::uint64_t released_in_group = ~0ULL;  // Another invocation may acquire that, and release it further.
  for (auto release = std::ranges::upper_bound(releases_, time, {}, &Release::time);
       release != releases_.end() && release->time <= horizon && release->group_start <= time; ++release) {
    const bool is_own =
        release->gang == gang && ((release->published & lane) != 0 || time < release->last_subgroup_barrier);
    if (release->published == 0 || !(is_own || time < release->last_barrier || release->acquired >= released_in_group))
      continue;
    if (time >= group_start_ || release->reaches_device) return true;
    released_in_group = std::min(released_in_group, release->time);
  }
  return false;
}

// Whoever has read what a flag or a counter carried may reset it plainly.
bool Order::carried_release(Record atomic, std::uint64_t horizon) const {
  const std::uint64_t time = record::time_of(atomic);
  const std::uint32_t local = record::local_of(atomic);
  if (horizon == 0) return false;
  for (auto release = std::make_reverse_iterator(std::ranges::upper_bound(releases_, time, {}, &Release::time));
       release != releases_.rend() && group_at(release->time) == group_at(time); ++release) {
    const bool is_own = release->gang == local / width_ && (release->published >> local % width_ & 1) != 0;
    if (is_own || release->lanes == 0) return release->time <= horizon;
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
