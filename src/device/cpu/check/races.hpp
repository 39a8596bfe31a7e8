// Compares each access of a gang with the earlier ones to the same bytes.
#pragma once

#include "device/cpu/check/order.hpp"

namespace spry::device::cpu {

/// One instruction's access in all of a gang's lanes.
struct GangAccess {
  std::uint64_t lanes = 0;
  compiler::check::GangCall::Lanes bases;
  compiler::check::GangCall::Lanes offsets;
  compiler::check::Request request;
  std::uint32_t first_local = 0;  // Lane zero's index in its workgroup.
  /// In a draw, each lane's own record, which stands for its vertex or pixel. All are at the same time.
  const Record* identities = nullptr;
};

struct Conflict {
  unsigned lane = 0;
  Record earlier = 0;
  bool earlier_reads = false;
};

/// Records the access, and appends at most one conflict for each lane.
void find_races(const GangAccess& access, const Order& order, Shadow& shadow, std::vector<Conflict>& conflicts);

}  // namespace spry::device::cpu
