#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/run/session.hpp"

namespace spry::cli {

constexpr std::uint64_t widest_subgroup = 1 << 16;

/// How much of a compute shader to run.
struct ComputeJob {
  std::string threads;
  std::string groups;
  std::string local;
  std::string subgroup_size;

  void add_to(Command& command);
  ExitStatus perform(Session& session, const std::string& file, const std::vector<std::string>& assignments) const;
};

void add_run(CommandLine& command_line);

}  // namespace spry::cli
