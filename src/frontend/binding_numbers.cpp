#include "frontend/binding_numbers.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "spirv/writer.hpp"

namespace spry::frontend {
namespace {

using spirv::Id;
using spirv::Instruction;

bool is_binding_number(const Instruction& instruction) {
  return instruction.opcode == spv::OpDecorate && instruction.operand(1) == spv::DecorationBinding;
}

}  // namespace

std::unordered_set<Id> used_variables(const spirv::Module& module) {
  std::unordered_set<Id> used;
  for (const Instruction& instruction : module.instructions()) {
    switch (instruction.opcode) {
      case spv::OpLoad:
      case spv::OpAccessChain:
      case spv::OpArrayLength:
      case spv::OpImageTexelPointer: used.insert(instruction.operand(0)); break;
      case spv::OpFunctionCall: used.insert(instruction.operands.begin(), instruction.operands.end()); break;
      default: break;
    }
  }
  return used;
}

spirv::Module separate_bindings(const spirv::Module& module, bool also_used) {
  const std::unordered_set<Id> used = used_variables(module);
  std::vector<Id> resources;
  for (const Instruction& instruction : module.instructions()) {
    if (is_binding_number(instruction)) resources.push_back(instruction.operand(0));
  }
  std::ranges::sort(resources, {}, [&](Id id) { return std::pair(!used.contains(id), id); });
  const auto set_of = [&](Id id) { return module.literal(id, spv::DecorationDescriptorSet).value_or(0); };

  std::set<std::pair<std::uint32_t, std::uint32_t>> taken;
  std::vector<Id> displaced;
  for (const Id id : resources) {
    const bool is_first = taken.emplace(set_of(id), *module.literal(id, spv::DecorationBinding)).second;
    if (!is_first && (also_used || !used.contains(id))) displaced.push_back(id);
  }
  std::unordered_map<std::uint32_t, std::uint32_t> lowest_free;
  std::unordered_map<Id, std::uint32_t> moved;
  for (const Id id : displaced) {
    std::uint32_t& number = lowest_free[set_of(id)];
    while (!taken.emplace(set_of(id), number).second) ++number;
    moved[id] = number;
  }

  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (is_binding_number(instruction) && moved.contains(instruction.operand(0))) {
      writer.add(spv::OpDecorate, {instruction.operand(0), spv::DecorationBinding, moved[instruction.operand(0)]});
    } else {
      writer.copy(instruction);
    }
  }
  return writer.finish();
}

}  // namespace spry::frontend
