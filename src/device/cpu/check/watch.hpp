// Answers the calls of one launch of checked code.
#pragma once

#include <memory>
#include <unordered_map>

#include "device/cpu/check/races.hpp"
#include "device/cpu/check/tally.hpp"
#include "device/cpu/finding_log.hpp"
#include "device/cpu/memory.hpp"

namespace spry::device::cpu {

/// The memory of races. The stages of a pass take turns with it, each starting afresh.
struct SharedShadow {
  Shadow shadow;
  const void* user = nullptr;
};

class Watch {
 public:
  Watch(SharedShadow& shadow, Allocations& allocations) : shadow_(shadow), allocations_(allocations) {}

  /// Those of the buffers within reach that have bytes which nothing has written.
  std::vector<std::shared_ptr<const CpuBuffer>> fresh_buffers;
  std::shared_ptr<const spirv::Module> module;
  compiler::Range scratch;  // Holds all shared and private memory.

  std::uint64_t answer(const compiler::Launch& launch, const compiler::check::GangCall& call) noexcept;
  /// Throws if the watch could not be kept, as for want of memory.
  void report(FindingLog& log) const;

 private:
  using GangCall = compiler::check::GangCall;

  void begin(const compiler::Launch& launch, const GangCall& call);
  void access(const GangCall& call, std::uint64_t lanes);
  void access_in_one_space(GangAccess& access);
  void note_race(const GangAccess& access, const Conflict& conflict);
  std::uint64_t unset_lanes(const GangCall& call, std::uint64_t lanes);
  UnsetBytes* unset_bytes_at(std::uint64_t address, std::uint64_t& offset) const;
  void arrive(const GangCall& call, std::uint64_t lanes);
  void resume(std::uint32_t gang);
  void note_fault(const GangCall& call, unsigned lane);
  void note(const Incident& incident, std::uint64_t count = 1);

  [[nodiscard]] bool draws() const { return invocations_ == 0; }
  [[nodiscard]] InvocationId id_of(const InvocationId& group, std::uint32_t local);
  [[nodiscard]] InvocationId id_of(std::uint32_t local);
  [[nodiscard]] InvocationId id_in(Record record);
  const compiler::check::Sites& sites();

  SharedShadow& shadow_;
  Allocations& allocations_;
  const char* site_table_ = nullptr;
  std::optional<compiler::check::Sites> sites_;  // Read at the first fault.
  std::uint32_t width_ = 0;
  std::uint32_t invocations_ = 0;
  InvocationId group_count_{};
  InvocationId group_{};
  std::vector<std::uint64_t> shared_bases_;

  // Of a draw's current gang.
  std::array<InvocationId, 64> lane_ids_{};
  std::array<Record, 64> lane_records_{};
  std::uint64_t helpers_ = 0;
  bool draw_has_fences_ = false;

  Order order_;
  std::vector<Conflict> conflicts_;
  std::vector<std::uint64_t> arrived_;  // At the current barrier: the lanes of each gang.
  std::uint32_t arrivals_ = 0;
  compiler::check::Request barrier_{};
  std::unordered_map<std::uint64_t, Tally> tallies_;
  std::exception_ptr failure_;
};

}  // namespace spry::device::cpu
