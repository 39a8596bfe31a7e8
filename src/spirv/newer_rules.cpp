#include "spirv/newer_rules.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "spirv/constants.hpp"

namespace spry::spirv {
namespace {

/// The literal of a load's or store's `Aligned`, or null.
const std::uint32_t* alignment_of(const Instruction& instruction) {
  if (instruction.opcode != spv::OpLoad && instruction.opcode != spv::OpStore) return nullptr;
  const std::size_t mask = instruction.opcode == spv::OpLoad ? 1 : 2;
  if (instruction.operands.size() <= mask + 1) return nullptr;
  return (instruction.operands[mask] & spv::MemoryAccessAlignedMask) != 0 ? &instruction.operands[mask + 1] : nullptr;
}

bool is_negative_constant(const Module& module, const Instruction* constant) {
  if (constant == nullptr || constant->opcode != spv::OpConstant || constant->operands.empty()) return false;
  const std::optional<NumberType> type = number_type(module, constant->type);
  return type && type->is_signed && static_cast<std::int32_t>(constant->operands.back()) < 0;
}

/// Whether an index chooses a member of a struct, where a negative one has always been at fault.
bool steps_into_struct(const Module& module, Id& type, Id index) {
  const Instruction* outer = module.find(type);
  if (outer == nullptr || outer->operands.empty()) return true;
  const bool is_struct = outer->opcode == spv::OpTypeStruct;
  const std::uint64_t member = is_struct ? integer_constant(module, index).value_or(0) : 0;
  type = member < outer->operands.size() ? outer->operands[member] : 0;
  return is_struct;
}

/// For each negative constant that is an index, whether any chain chooses a struct's member with it.
using NegativeIndices = std::map<Id, bool>;

/// Unrolling leaves such an index behind a test that is never passed.
void note_negative_indices(const Module& module, const Instruction& chain, NegativeIndices& found) {
  if (chain.opcode != spv::OpAccessChain && chain.opcode != spv::OpInBoundsAccessChain) return;
  const Instruction* base = chain.operands.empty() ? nullptr : module.find(chain.operands[0]);
  const Instruction* pointer = base == nullptr ? nullptr : module.find(base->type);
  if (pointer == nullptr || pointer->opcode != spv::OpTypePointer || pointer->operands.size() < 2) return;
  Id type = pointer->operands[1];
  for (const Id index : chain.operands.subspan(1)) {
    const bool is_member = steps_into_struct(module, type, index);
    if (is_negative_constant(module, module.find(index))) found[index] |= is_member;
  }
}

}  // namespace

std::vector<std::uint32_t> words_within_newer_rules(const Module& module) {
  constexpr std::uint32_t largest_scalar = 8;
  std::vector<std::uint32_t> words = module.words();
  const auto copy_of = [&](const std::uint32_t& word) -> std::uint32_t& {
    return words[&word - module.words().data()];
  };
  NegativeIndices negative_indices;
  for (const Instruction& instruction : module.instructions()) {
    if (const std::uint32_t* alignment = alignment_of(instruction); alignment && std::has_single_bit(*alignment)) {
      copy_of(*alignment) = std::max(*alignment, largest_scalar);
    }
    note_negative_indices(module, instruction, negative_indices);
  }
  for (const auto& [constant, chooses_member] : negative_indices) {
    if (chooses_member) continue;
    for (const std::uint32_t& word : module.definition(constant).operands) copy_of(word) = 0;
  }
  return words;
}

bool is_newer_vulkan_rule(std::string_view message) {
  constexpr std::string_view rules[] = {
      "[VUID-StandaloneSpirv-None-10684]",         // Offsets and strides on a private or shared type.
      "[VUID-StandaloneSpirv-OpTypeImage-06924]",  // An image or sampler kept in a local variable.
      "[VUID-StandaloneSpirv-Input-09557]",        // A buffer reference passed between stages.
  };
  return std::ranges::any_of(rules, [&](std::string_view rule) { return message.starts_with(rule); });
}

}  // namespace spry::spirv
