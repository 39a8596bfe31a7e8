#include "device/entry_rewriter.hpp"

#include <algorithm>

#include "device/entry_code.hpp"
#include "spirv/interfaces.hpp"

namespace spry::device {
namespace {

/// Whether an instruction comes before the annotations.
bool is_preamble(spv::Op opcode) {
  constexpr spv::Op opcodes[] = {spv::OpCapability,      spv::OpExtension,       spv::OpExtInstImport,
                                 spv::OpMemoryModel,     spv::OpEntryPoint,      spv::OpExecutionMode,
                                 spv::OpExecutionModeId, spv::OpString,          spv::OpSourceExtension,
                                 spv::OpSource,          spv::OpSourceContinued, spv::OpName,
                                 spv::OpMemberName,      spv::OpModuleProcessed};
  return std::ranges::count(opcodes, opcode) != 0;
}

}  // namespace

EntryRewriter::EntryRewriter(const spirv::Module& module, const Shader& shader)
    : module_(module),
      entry_(entry_point_of(module, shader)),
      writer_(module),
      entry_operands_(entry_.operands.begin(), entry_.operands.end()) {
  uint_ = type(spv::OpTypeInt, {32, 0});
}

void EntryRewriter::write_module(Id function, const std::function<void(const spirv::Instruction&)>& copy) {
  entry_operands_[1] = function;
  for (const spirv::Instruction& instruction : module_.instructions()) {
    if (!is_preamble(instruction.opcode)) write(std::exchange(decorations_, {}));
    if (instruction.opcode == spv::OpFunction) write(std::exchange(declarations_, {}));
    if (instruction.opcode == spv::OpEntryPoint) {
      if (&instruction == &entry_) writer_.add(spv::OpEntryPoint, entry_operands_);
    } else if (instruction.opcode == spv::OpExecutionMode || instruction.opcode == spv::OpExecutionModeId) {
      Words mode(instruction.operands.begin(), instruction.operands.end());
      if (std::exchange(mode[0], function) == entry_.operand(1)) writer_.add(instruction.opcode, mode);
    } else {
      copy(instruction);
    }
  }
}

void EntryRewriter::write(const Code& code) {
  for (const auto& [opcode, words] : code) writer_.add(opcode, words);
}

spirv::Id EntryRewriter::new_type(spv::Op opcode, Words operands) {
  operands.insert(operands.begin(), writer_.new_id());
  return declarations_.emplace_back(opcode, std::move(operands)).second.front();
}

spirv::Id EntryRewriter::type(spv::Op opcode, const Words& operands) {
  Id& id = types_[{opcode, operands}];
  if (id != 0) return id;
  const auto found = std::ranges::find_if(module_.instructions(), [&](const spirv::Instruction& each) {
    return each.opcode == opcode && std::ranges::equal(each.operands, operands);
  });
  return id = found != module_.instructions().end() ? found->result : new_type(opcode, operands);
}

spirv::Id EntryRewriter::constant(std::uint32_t value) {
  Id& id = constants_[value];
  if (id == 0) declarations_.emplace_back(spv::OpConstant, Words{uint_, id = writer_.new_id(), value});
  return id;
}

spirv::Id EntryRewriter::variable(spv::StorageClass storage, Id pointee) {
  const Id pointer = type(spv::OpTypePointer, {storage, pointee});
  const Id id = writer_.new_id();
  declarations_.emplace_back(spv::OpVariable, Words{pointer, id, storage});
  if (storage == spv::StorageClassInput || module_.version() >= spirv::version_word(1, 4))
    entry_operands_.push_back(id);
  return id;
}

spirv::Id EntryRewriter::block(spv::StorageClass storage, spv::Decoration kind, const Words& members, std::uint32_t set,
                               std::uint32_t binding) {
  const Id structure = new_type(spv::OpTypeStruct, members);
  decorate({structure, kind});
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    decorations_.emplace_back(spv::OpMemberDecorate, Words{structure, i, spv::DecorationOffset, 4 * i});
  }
  const Id id = variable(storage, structure);
  decorate({id, spv::DecorationDescriptorSet, set});
  decorate({id, spv::DecorationBinding, binding});
  return id;
}

spirv::Id EntryRewriter::emit(spv::Op opcode, Id result_type, Words operands) {
  operands.insert(operands.begin(), {result_type, writer_.new_id()});
  return code_->emplace_back(opcode, std::move(operands)).second[1];
}

spirv::Id EntryRewriter::word_at(spv::StorageClass storage, const Words& chain) {
  return emit(spv::OpAccessChain, type(spv::OpTypePointer, {storage, uint_}), chain);
}

spirv::Id EntryRewriter::declared_built_in(spv::BuiltIn built_in) const {
  for (const Id id : spirv::interface_of(entry_)) {
    if (module_.literal(id, spv::DecorationBuiltIn) == built_in) return id;
  }
  return 0;
}

EntryRewriter::Words EntryRewriter::built_in_words(spv::BuiltIn built_in, Id scalar, std::uint32_t count) {
  const auto vector_of = [&](Id component) {
    return count == 1 ? component : type(spv::OpTypeVector, {component, count});
  };
  // An entry may have only one variable for a built-in.
  const Id declared = declared_built_in(built_in);
  const Id its_type = declared != 0 ? pointee_of(declared) : vector_of(scalar);
  Id& input = built_ins_.try_emplace(built_in, declared).first->second;
  if (input == 0) decorate({input = variable(spv::StorageClassInput, its_type), spv::DecorationBuiltIn, built_in});

  Id value = emit(spv::OpLoad, its_type, {input});
  if (its_type != vector_of(uint_)) value = emit(spv::OpBitcast, vector_of(uint_), {value});
  if (count == 1) return {value};
  Words words;
  for (std::uint32_t i = 0; i < count; ++i) words.push_back(emit(spv::OpCompositeExtract, uint_, {value, i}));
  return words;
}

}  // namespace spry::device
