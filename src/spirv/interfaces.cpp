#include "spirv/interfaces.hpp"

#include <algorithm>
#include <unordered_set>

#include "spirv/pointers.hpp"
#include "spirv/tools.hpp"
#include "spirv/writer.hpp"

namespace spry::spirv {
namespace {

bool can_mention_variables(spv::Op opcode) {
  return opcode == spv::OpVariable || opcode == spv::OpSpecConstantOp || opcode == spv::OpConstantComposite ||
         opcode == spv::OpSpecConstantComposite;
}

/// For each function, global variable or constant, those that it mentions.
struct Mentions {
  const Module& module;
  std::unordered_map<Id, std::vector<Id>> by_function;
  Id function = 0;

  void note(const spv_parsed_instruction_t& instruction) {
    if (instruction.opcode == spv::OpFunction) function = instruction.result_id;
    if (function == 0 && !can_mention_variables(static_cast<spv::Op>(instruction.opcode))) return;
    for (const spv_parsed_operand_t& operand : std::span(instruction.operands, instruction.num_operands)) {
      if (operand.type != SPV_OPERAND_TYPE_ID) continue;
      const Instruction* target = module.find(instruction.words[operand.offset]);
      if (target != nullptr &&
          (target->opcode == spv::OpFunction || is_global_variable(*target) || by_function.contains(target->result))) {
        by_function[function != 0 ? function : instruction.result_id].push_back(target->result);
      }
    }
  }
};

/// Only the grammar tells an id from a literal. What the parser cannot read is left for the validator to report.
std::unordered_map<Id, std::vector<Id>> mentions_by_function(const Module& module) {
  Mentions mentions{module};
  const spvtools::Context context(any_version);
  spvBinaryParse(
      context.CContext(), &mentions, module.words().data(), module.words().size(), nullptr,
      [](void* state, const spv_parsed_instruction_t* instruction) {
        static_cast<Mentions*>(state)->note(*instruction);
        return SPV_SUCCESS;
      },
      nullptr);
  return std::move(mentions.by_function);
}

}  // namespace

std::span<const Id> interface_of(const Instruction& entry_point) {
  return entry_point.operands_from(2 + entry_point.string(2).size() / 4 + 1);
}

bool is_global_variable(const Instruction& instruction) {
  return is_variable(instruction.opcode) && instruction.result != 0 && !instruction.operands.empty() &&
         instruction.operands[0] != spv::StorageClassFunction;
}

bool is_stage_variable(const Instruction& instruction) {
  return is_global_variable(instruction) &&
         (instruction.operands[0] == spv::StorageClassInput || instruction.operands[0] == spv::StorageClassOutput);
}

bool uses_buffer_block(const Module& module) {
  return std::ranges::any_of(module.instructions(), [](const Instruction& instruction) {
    return instruction.opcode == spv::OpDecorate && instruction.operand(1) == spv::DecorationBufferBlock;
  });
}

Module with_complete_interfaces(const Module& module, std::uint32_t version) {
  auto mentions = mentions_by_function(module);
  Writer writer(module);
  writer.set_version(version);
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode != spv::OpEntryPoint) {
      writer.copy(instruction);
      continue;
    }
    const std::span<const Id> listed = interface_of(instruction);
    std::vector<std::uint32_t> words(instruction.operands.begin(), instruction.operands.end() - listed.size());
    std::vector<Id> reached(listed.begin(), listed.end());
    reached.push_back(instruction.operand(1));
    std::unordered_set<Id> seen;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const Instruction& target = module.definition(reached[i]);
      if (!seen.insert(target.result).second) continue;
      const std::vector<Id>& more = mentions[target.result];
      reached.insert(reached.end(), more.begin(), more.end());
      if (version >= version_word(1, 4) ? is_global_variable(target) : is_stage_variable(target))
        words.push_back(target.result);
    }
    writer.add(spv::OpEntryPoint, words);
  }
  return writer.finish();
}

}  // namespace spry::spirv
