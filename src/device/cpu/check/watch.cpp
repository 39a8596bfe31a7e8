#include "device/cpu/check/watch.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace spry::device::cpu {
namespace {

using namespace compiler::check;

// In a draw, a record's time and local index together hold a vertex or a pixel.
constexpr unsigned drawn_x_bits = 28;
constexpr unsigned drawn_y_bits = 16;
constexpr std::uint64_t lowest_pointer = 1 << 16;

Record record_of_drawn(const InvocationId& id) {
  const std::uint64_t x = id[0] % (1U << drawn_x_bits);
  const std::uint64_t y = id[1] % (1U << drawn_y_bits);
  return ((y | 1U << drawn_y_bits) << drawn_x_bits | x) << record::local_shift;
}

InvocationId unflatten(std::uint64_t index, const InvocationId& size) {
  return {static_cast<std::uint32_t>(index % size[0]), static_cast<std::uint32_t>(index / size[0] % size[1]),
          static_cast<std::uint32_t>(index / size[0] / size[1])};
}

}  // namespace

// No exception can pass through compiled code.
std::uint64_t Watch::answer(const compiler::Launch& launch, const GangCall& call) noexcept try {
  if (failure_) return 0;
  const Request request = call.request();
  const std::uint64_t lanes = call.active() & ~helpers_;
  switch (request.event) {
    case Event::access: access(call, lanes); return 0;
    case Event::is_unset: return unset_lanes(call, lanes);
    case Event::begin: begin(launch, call); break;
    case Event::shared_object: shared_bases_.push_back(call.operand(0)[0]); break;
    case Event::arrive: arrive(call, lanes); break;
    case Event::resume: resume(call.gang()); break;
    case Event::helpers:
      for_each_lane(call.active(), [&](unsigned lane) { helpers_ |= call.operand(0)[lane] << lane; });
      break;
    case Event::subgroup_barrier:
    case Event::fence:
      draw_has_fences_ |= draws();
      if (draws()) break;
      request.event == Event::fence ? order_.fence(call.gang(), lanes, request.traits)
                                    : order_.pass_subgroup_barrier(call.gang(), lanes);
      break;
    default: for_each_lane(lanes, [&](unsigned lane) { note_fault(call, lane); });
  }
  return 0;
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

void Watch::begin(const compiler::Launch& launch, const GangCall& call) {
  const unsigned first = std::countr_zero(call.active());
  if (site_table_ == nullptr) {
    site_table_ = reinterpret_cast<const char*>(call.operand(3)[first]);
    width_ = call.operand(4)[first];
    invocations_ = call.operand(5)[first];
    group_count_ = launch.group_count;
    order_ = Order(width_, invocations_);
    arrived_.resize((invocations_ + width_ - 1) / width_);
  }
  if (std::exchange(shadow_.user, this) != this) shadow_.shadow.clear();
  const auto id = [&](unsigned lane) {
    return InvocationId{static_cast<std::uint32_t>(call.operand(0)[lane]),
                        static_cast<std::uint32_t>(call.operand(1)[lane]),
                        static_cast<std::uint32_t>(call.operand(2)[lane])};
  };
  shared_bases_.clear();
  helpers_ = 0;
  if (draws()) {
    return for_each_lane(call.active(),
                         [&](unsigned lane) { lane_records_[lane] = record_of_drawn(lane_ids_[lane] = id(lane)); });
  }
  group_ = id(first);
  order_.begin_group();
}

// Memory.

void Watch::access(const GangCall& call, std::uint64_t lanes) {
  GangAccess access{lanes,          call.operand(0),      call.operand(1),
                    call.request(), call.gang() * width_, draws() ? lane_records_.data() : nullptr};
  if ((access.request.traits & trait::any_space) == 0) return access_in_one_space(access);
  GangAccess shared = access;
  shared.lanes = 0;
  shared.request.traits |= trait::shared;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t base = access.bases[lane];
    if (base - reinterpret_cast<std::uint64_t>(scratch.base) < scratch.size) access.lanes ^= std::uint64_t{1} << lane;
    if (std::ranges::count(shared_bases_, base) != 0) shared.lanes |= std::uint64_t{1} << lane;
  });
  access_in_one_space(access);
  access_in_one_space(shared);
}

void Watch::access_in_one_space(GangAccess& access) {
  const unsigned traits = access.request.traits;
  const auto address = [&](unsigned lane) { return access.bases[lane] + access.offsets[lane]; };
  if (!fresh_buffers.empty() && (traits & (trait::writes | trait::shared)) == trait::writes) {
    for_each_lane(access.lanes, [&](unsigned lane) {
      std::uint64_t offset = 0;
      if (UnsetBytes* unset = unset_bytes_at(address(lane), offset)) unset->set(offset, access.request.detail);
    });
  }
  // Nothing says in what order a draw's invocations run, so one that orders itself is beyond us.
  draw_has_fences_ |= draws() && (traits & (trait::acquire | trait::release)) != 0;
  if (draw_has_fences_) return;
  if (order_.is_full()) {
    order_.forget();
    shadow_.shadow.clear();
  }
  if ((traits & trait::release) != 0) order_.fence(access.first_local / width_, access.lanes, traits & ~trait::acquire);
  if ((traits & trait::atomic) != 0 && order_.has_releases())
    for_each_lane(access.lanes,
                  [&](unsigned lane) { order_.synchronise(access.first_local + lane, address(lane), traits); });
  find_races(access, order_, shadow_.shadow, conflicts_);
  for (const Conflict& conflict : conflicts_) note_race(access, conflict);
  conflicts_.clear();
}

void Watch::note_race(const GangAccess& access, const Conflict& conflict) {
  Incident incident{.request = {Event::access, access.request.site},
                    .invocation = id_of(access.first_local + conflict.lane),
                    .other_site = record::site_of(conflict.earlier),
                    .other_invocation = id_in(conflict.earlier),
                    .numbers = {static_cast<std::int64_t>(access.offsets[conflict.lane])},
                    .reads = conflict.earlier_reads || (access.request.traits & trait::writes) == 0,
                    .spans_groups = !draws() && record::time_of(conflict.earlier) < order_.group_start()};
  // A race is told from its read, or from the lower of two invocations at one site.
  const bool is_symmetric = incident.other_site == access.request.site;
  if (conflict.earlier_reads || (is_symmetric && is_before(incident.other_invocation, incident.invocation))) {
    std::swap(incident.invocation, incident.other_invocation);
    incident.request.site = std::exchange(incident.other_site, static_cast<std::uint32_t>(access.request.site));
    incident.other_is_earlier = false;
  }
  note(incident);
}

UnsetBytes* Watch::unset_bytes_at(std::uint64_t address, std::uint64_t& offset) const {
  const auto start_of = [](const auto& buffer) { return reinterpret_cast<std::uint64_t>(buffer->data()); };
  const auto after = std::ranges::upper_bound(fresh_buffers, address, {}, start_of);
  if (after == fresh_buffers.begin()) return nullptr;
  offset = address - start_of(after[-1]);
  return offset < after[-1]->size() ? &after[-1]->unset : nullptr;
}

std::uint64_t Watch::unset_lanes(const GangCall& call, std::uint64_t lanes) {
  std::uint64_t found = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    std::uint64_t offset = 0;
    const UnsetBytes* unset = unset_bytes_at(call.operand(0)[lane] + call.operand(1)[lane], offset);
    if (unset != nullptr && unset->are_all_unset(offset, call.request().detail)) found |= std::uint64_t{1} << lane;
  });
  return found;
}

// Barriers. Every gang arrives before the first resumes, but that one may be at the next before the second does.

void Watch::arrive(const GangCall& call, std::uint64_t lanes) {
  if (draws()) return;
  barrier_ = call.request();
  arrived_[call.gang()] = lanes;
  arrivals_ += std::popcount(lanes);
}

void Watch::resume(std::uint32_t gang) {
  if (draws() || arrived_[gang] == 0) return;
  if (arrivals_ != invocations_) {
    const auto first_that = [&](bool arrived) {
      std::uint32_t local = 0;
      while (((arrived_[local / width_] >> local % width_ & 1) != 0) != arrived) ++local;
      return id_of(local);
    };
    note({.request = barrier_,
          .invocation = first_that(true),
          .other_invocation = first_that(false),
          .numbers = {arrivals_}},
         arrivals_);
  }
  arrivals_ = 0;
  std::ranges::fill(arrived_, 0);
  order_.pass_barrier();
}

// Faults.

void Watch::note_fault(const GangCall& call, unsigned lane) {
  Incident incident{.request = call.request(), .invocation = id_of(call.gang() * width_ + lane)};
  const auto operand = [&](unsigned index) { return static_cast<std::int64_t>(call.operand(index)[lane]); };
  if (incident.request.event == Event::use) {
    const unsigned bits = sites().element_bits;
    incident.other_site = (operand(0) >> bits) - 1;
    incident.numbers[0] = operand(0) & ((1 << bits) - 1);
  } else if (incident.request.event == Event::bad_index) {
    const std::size_t count = std::min(sites().all[incident.request.site].path.steps.size(), incident.numbers.size());
    for (std::size_t i = 0; i < count; ++i) incident.numbers[i] = operand(i);
  } else {
    incident.numbers = {operand(1), operand(2)};
    incident.base = operand(0);
  }
  note(incident);
}

void Watch::note(const Incident& incident, std::uint64_t count) {
  sites();  // For `report`: the table is part of the compiled code, which a watch does not keep alive.
  const Request& request = incident.request;
  Tally& tally =
      tallies_[(std::uint64_t{incident.other_site} << site_bits | request.site) << 8 | static_cast<int>(request.event)];
  const bool is_lowest = tally.count == 0 || is_before(incident.invocation, tally.first.invocation);
  tally.count += count;
  if (!is_lowest) return;
  tally.first = incident;
  if (request.event != Event::outside || incident.numbers[1] != 0) return;
  // A pointer without an object has no size, and its address is its base plus its offset.
  using enum Incident::Pointer;
  const std::uint64_t address = incident.base + incident.numbers[0];
  tally.first.pointer = address < lowest_pointer          ? null
                        : allocations_.was_freed(address) ? freed
                        : incident.base == 0              ? wild
                                                          : valid;
}

void Watch::report(FindingLog& log) const {
  if (tallies_.empty() && !failure_) return;
  spirv::SourceText source(*module);
  for (const auto& [key, tally] : std::map(tallies_.begin(), tallies_.end()))
    log.add(describe(tally, *sites_, *module, source));
  if (failure_) std::rethrow_exception(failure_);
}

// Invocations.

InvocationId Watch::id_of(const InvocationId& group, std::uint32_t local) {
  const InvocationId& size = sites().workgroup_size;
  InvocationId id = unflatten(local, size);
  if (sites().has_square_quads != 0) {
    const InvocationId square = unflatten(local / 4, {size[0] / 2, size[1] / 2, size[2]});
    id = {2 * square[0] + local % 2, 2 * square[1] + local / 2 % 2, square[2]};
  }
  for (std::size_t axis = 0; axis < id.size(); ++axis) id[axis] += group[axis] * size[axis];
  return id;
}

InvocationId Watch::id_of(std::uint32_t local) { return draws() ? lane_ids_[local] : id_of(group_, local); }

InvocationId Watch::id_in(Record record) {
  if (!draws())
    return id_of(unflatten(order_.group_at(record::time_of(record)), group_count_), record::local_of(record));
  const InvocationId id = unflatten(record >> record::local_shift, {1U << drawn_x_bits, 1U << drawn_y_bits, 1});
  return {id[0], id[1], 0};
}

const Sites& Watch::sites() {
  if (!sites_) sites_ = Sites::deserialise(site_table_);
  return *sites_;
}

}  // namespace spry::device::cpu
