// Plans how a function's control-flow graph nests as constructs, after Ramsey, "Beyond Relooper" (ICFP 2022).
//
// A block with one way in is written where it is branched to. Any other block is a follower of its dominator: it comes
// after a construct that the branches to it leave. A shader's merge blocks and continue targets always follow their
// header, so that invocations reconverge there. Without merge instructions, a loop's exits follow the loop.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "spirv/module.hpp"

namespace spry::compiler {

struct PlannedBlock {
  spirv::Id label = 0;
  std::span<const spirv::Instruction> instructions;  // After the label, and with the terminator.
  std::vector<spirv::Id> entries;                    // Of a dispatcher, which has no instructions; see reducible.hpp.
  std::size_t dominator = 0;
  bool is_loop_header = false;
  bool is_follower = false;
  // Both in the order in which they run.
  std::vector<std::size_t> followers;
  std::vector<std::size_t> after_loop;
};

struct Plan {
  std::vector<PlannedBlock> blocks;  // Those that can be reached, in reverse post-order.
  std::unordered_map<spirv::Id, std::size_t> index_of;
  std::unordered_map<spirv::Id, spirv::Id> dispatcher_of;  // For each entry of an irreducible loop.
};

struct SwitchCase {
  spirv::Id target = 0;
  std::vector<std::uint64_t> literals;
};

/// One case for each target other than the default.
std::vector<SwitchCase> switch_cases(const spirv::Module& module, const spirv::Instruction& instruction);

Plan plan_structure(const spirv::Module& module, std::span<const spirv::Instruction> function);

}  // namespace spry::compiler
