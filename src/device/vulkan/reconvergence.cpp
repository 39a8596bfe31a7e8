#include "device/vulkan/reconvergence.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

using spirv::Id;
using spirv::Instruction;

constexpr std::string_view uniform_extension = "SPV_KHR_subgroup_uniform_control_flow";
constexpr std::string_view maximal_extension = "SPV_KHR_maximal_reconvergence";
constexpr std::uint32_t maximally_reconverges = 6023;  // Newer than the oldest supported headers.

/// A branch's two targets must differ, and only a block that a merge or a switch names, or a loop's header, may be
/// reached from several others.
bool joins_only_where_declared(const spirv::Module& module) {
  std::unordered_map<Id, int> predecessors;
  std::unordered_set<Id> may_join;
  Id block = 0;
  for (const Instruction& instruction : module.instructions()) {
    switch (instruction.opcode) {
      case spv::OpLabel: block = instruction.result; break;
      case spv::OpLoopMerge: may_join.insert({block, instruction.operand(0), instruction.operand(1)}); break;
      case spv::OpSelectionMerge: may_join.insert(instruction.operand(0)); break;
      case spv::OpSwitch: {
        const Instruction& selector_type = module.definition(module.definition(instruction.operand(0)).type);
        const std::size_t words_per_case = selector_type.operand(0) > 32 ? 3 : 2;
        for (std::size_t i = 1; i < instruction.operands.size(); i += words_per_case)
          may_join.insert(instruction.operand(i));
        break;
      }
      case spv::OpBranch: ++predecessors[instruction.operand(0)]; break;
      case spv::OpBranchConditional:
        if (instruction.operand(1) == instruction.operand(2)) return false;
        ++predecessors[instruction.operand(1)];
        ++predecessors[instruction.operand(2)];
        break;
      default: break;
    }
  }
  return std::ranges::all_of(predecessors,
                             [&](const auto& each) { return each.second == 1 || may_join.contains(each.first); });
}

}  // namespace

spirv::Module with_maximal_reconvergence(spirv::Module module) {
  const auto is_extension = [](const Instruction& instruction) {
    return instruction.opcode == spv::OpExtension && instruction.string(0) == uniform_extension;
  };
  if (std::ranges::none_of(module.instructions(), is_extension)) return module;
  if (!joins_only_where_declared(module)) {
    unsupported("{} needs {}; this device has only {}, which does not allow its control flow", module.name(),
                uniform_extension, maximal_extension);
  }
  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (is_extension(instruction)) {
      std::vector<std::uint32_t> name(maximal_extension.size() / 4 + 1);
      std::memcpy(name.data(), maximal_extension.data(), maximal_extension.size());
      writer.add(spv::OpExtension, name);
    } else if (instruction.opcode == spv::OpExecutionMode &&
               instruction.operand(1) == spv::ExecutionModeSubgroupUniformControlFlowKHR) {
      writer.add(spv::OpExecutionMode, {instruction.operand(0), maximally_reconverges});
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

}  // namespace spry::device::vulkan
