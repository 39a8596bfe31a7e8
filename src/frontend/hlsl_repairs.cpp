#include "frontend/hlsl_repairs.hpp"

#include <utility>

#include "frontend/binding_numbers.hpp"
#include "spirv/optimise.hpp"
#include "spirv/validate.hpp"
#include "spirv/writer.hpp"

namespace spry::frontend {
namespace {

using spirv::Id;
using spirv::Instruction;

/// A byte address buffer's atomics take their operands unconverted, so that `InterlockedAdd(0, 1)` adds an int to a
/// uint.
spirv::Module with_typed_atomics(const spirv::Module& module) {
  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    if (instruction.opcode < spv::OpAtomicExchange || instruction.opcode > spv::OpAtomicXor) {
      writer.copy(instruction);
      continue;
    }
    std::vector<std::uint32_t> words(instruction.words.begin() + 1, instruction.words.end());
    const std::size_t values = instruction.opcode == spv::OpAtomicCompareExchange ? 2 : instruction.operands.size() - 3;
    for (Id& value : std::span(words).last(values)) {
      const Id type = module.definition(value).type;
      if (type == instruction.type || module.definition(type).opcode != spv::OpTypeInt) continue;
      const Id converted = writer.new_id();
      writer.add(spv::OpBitcast, {instruction.type, converted, std::exchange(value, converted)});
    }
    writer.add(instruction.opcode, words);
  }
  return writer.finish();
}

/// Passing a structured buffer to a function declares counters for it, which have no layout and which nobody typed.
spirv::Module without_unused_counters(const spirv::Module& module) {
  const std::unordered_set<Id> used = used_variables(module);
  const auto is_unused_counter = [&](Id id) {
    return module.name_of(id).ends_with("@count") && module.definition(id).opcode == spv::OpVariable &&
           !used.contains(id);
  };
  spirv::Writer writer(module);
  for (const Instruction& instruction : module.instructions()) {
    const bool annotates = instruction.opcode == spv::OpName || instruction.opcode == spv::OpDecorate;
    if (!is_unused_counter(annotates ? instruction.operand(0) : instruction.result)) writer.copy(instruction);
  }
  return writer.finish();
}

}  // namespace

spirv::Module repair_hlsl(const spirv::Module& module, bool keeps_variables) {
  const spirv::Module typed = with_typed_atomics(module);
  if (keeps_variables && spirv::fault_after_change(typed).empty()) return without_unused_counters(typed);
  return without_unused_counters(spirv::optimise(typed, spirv::Goal::legality));
}

}  // namespace spry::frontend
