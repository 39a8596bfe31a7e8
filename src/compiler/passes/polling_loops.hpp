#pragma once

#include "compiler/ir/program.hpp"

namespace spry::compiler {

/// A loop that may be waiting for another gang.
struct PollingLoop {
  ir::Node* loop = nullptr;
  std::vector<const ir::Node*> polls;  // Its accesses that can see what that gang writes.
};

std::vector<PollingLoop> polling_loops_among(const ir::Program& program, const ir::Nodes& loops);

}  // namespace spry::compiler
