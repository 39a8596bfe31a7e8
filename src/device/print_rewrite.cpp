// Rewrites a module so that each printf appends a record.
#include "device/print_buffer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "device/entry_code.hpp"
#include "spirv/writer.hpp"
#include "support/error.hpp"

namespace spry::device {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using Words = std::vector<std::uint32_t>;
using Kind = PrintType::Kind;

std::set<const Instruction*> reachable_calls(const Module& module, const Instruction& entry) {
  std::set<const Instruction*> calls;
  for (const Id function : functions_reached(module, entry)) {
    for (const Instruction& instruction : module.function(function)) {
      if (spirv::print_dialect(module, instruction)) calls.insert(&instruction);
    }
  }
  return calls;
}

/// Whether an instruction comes before the annotations' end.
bool is_preamble(spv::Op opcode) {
  constexpr spv::Op opcodes[] = {spv::OpCapability,      spv::OpExtension,       spv::OpExtInstImport,
                                 spv::OpMemoryModel,     spv::OpEntryPoint,      spv::OpExecutionMode,
                                 spv::OpExecutionModeId, spv::OpString,          spv::OpSourceExtension,
                                 spv::OpSource,          spv::OpSourceContinued, spv::OpName,
                                 spv::OpMemberName,      spv::OpModuleProcessed};
  return std::ranges::count(opcodes, opcode) != 0;
}

class Rewriter {
 public:
  Rewriter(const Module& module, const Shader& shader, RecordSites& sites)
      : module_(module),
        entry_(entry_point_of(module, shader)),
        stage_(shader.entry().stage),
        sites_(sites),
        writer_(module),
        interface_(entry_.operands.begin(), entry_.operands.end()),
        uint_(type(spv::OpTypeInt, {32, 0})) {}

  Module run(std::uint32_t set, std::uint32_t binding) {
    declare_buffers(set, binding);
    for (const Instruction* call : reachable_calls(module_, entry_)) {
      code_ = &replacements_[call];
      replace(*call);
    }
    for (const Instruction& instruction : module_.instructions()) {
      if (!is_preamble(instruction.opcode)) write(std::exchange(decorations_, {}));
      if (instruction.opcode == spv::OpFunction) write(std::exchange(declarations_, {}));
      if (&instruction == &entry_) {
        writer_.add(spv::OpEntryPoint, interface_);
      } else if (spirv::print_dialect(module_, instruction)) {
        write(replacements_[&instruction]);
      } else if (is_kept(instruction)) {
        writer_.copy(instruction);
      }
    }
    return writer_.finish();
  }

 private:
  using Code = std::vector<std::pair<spv::Op, Words>>;

  void write(const Code& code) {
    for (const auto& [opcode, words] : code) writer_.add(opcode, words);
  }

  /// Other entries would have to list the new variables, and may be of a stage that lacks their built-ins.
  [[nodiscard]] bool is_kept(const Instruction& instruction) const {
    const auto is_other_set = [](const Instruction& each) {
      return each.opcode == spv::OpExtInstImport && each.string(0).starts_with("NonSemantic.") &&
             each.string(0) != spirv::debug_printf_set;
    };
    switch (instruction.opcode) {
      case spv::OpEntryPoint: return false;
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId: return instruction.operand(0) == entry_.operand(1);
      case spv::OpExtInstImport: return instruction.string(0) != spirv::debug_printf_set;
      case spv::OpExtension:
        return instruction.string(0) != "SPV_KHR_non_semantic_info" ||
               std::ranges::any_of(module_.instructions(), is_other_set);
      default: return true;
    }
  }

  // Declarations.

  Id new_type(spv::Op opcode, Words operands) {
    operands.insert(operands.begin(), writer_.new_id());
    return declarations_.emplace_back(opcode, std::move(operands)).second.front();
  }

  /// A type that must not be declared twice.
  Id type(spv::Op opcode, const Words& operands) {
    Id& id = types_[{opcode, operands}];
    if (id != 0) return id;
    const auto found = std::ranges::find_if(module_.instructions(), [&](const Instruction& each) {
      return each.opcode == opcode && std::ranges::equal(each.operands, operands);
    });
    return id = found != module_.instructions().end() ? found->result : new_type(opcode, operands);
  }

  Id constant(std::uint32_t value) {
    Id& id = constants_[value];
    if (id == 0) declarations_.emplace_back(spv::OpConstant, Words{uint_, id = writer_.new_id(), value});
    return id;
  }

  Id variable(spv::StorageClass storage, Id pointee) {
    const Id pointer = type(spv::OpTypePointer, {storage, pointee});
    const Id id = writer_.new_id();
    declarations_.emplace_back(spv::OpVariable, Words{pointer, id, storage});
    if (storage == spv::StorageClassInput || module_.version() >= spirv::version_word(1, 4)) interface_.push_back(id);
    return id;
  }

  void decorate(Words words) { decorations_.emplace_back(spv::OpDecorate, std::move(words)); }

  Id block(spv::StorageClass storage, spv::Decoration kind, const Words& members, std::uint32_t set,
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

  void declare_buffers(std::uint32_t set, std::uint32_t binding) {
    const bool is_old = module_.version() < spirv::version_word(1, 3);
    storage_ = is_old ? spv::StorageClassUniform : spv::StorageClassStorageBuffer;
    const Id words = new_type(spv::OpTypeRuntimeArray, {uint_});
    decorate({words, spv::DecorationArrayStride, 4});
    buffer_ = block(storage_, is_old ? spv::DecorationBufferBlock : spv::DecorationBlock, {uint_, uint_, words}, set,
                    binding);
    command_ = block(spv::StorageClassUniform, spv::DecorationBlock, {uint_}, set, binding + 1);
  }

  // Code.

  Id emit(spv::Op opcode, Id result_type, Words operands) {
    operands.insert(operands.begin(), {result_type, writer_.new_id()});
    return code_->emplace_back(opcode, std::move(operands)).second[1];
  }

  Id word_at(spv::StorageClass storage, const Words& chain) {
    return emit(spv::OpAccessChain, type(spv::OpTypePointer, {storage, uint_}), chain);
  }

  /// An entry may have only one variable for a built-in. Gives its value, and its type.
  std::pair<Id, Id> load_built_in(spv::BuiltIn built_in, Id usual_type) {
    const auto [known, is_new] = built_ins_.try_emplace(built_in, 0, usual_type);
    auto& [input, input_type] = known->second;
    for (const Id id : entry_.operands_from(3 + entry_.string(2).size() / 4)) {
      if (module_.literal(id, spv::DecorationBuiltIn) != built_in) continue;
      input = id;
      input_type = module_.definition(module_.definition(id).type).operand(1);
    }
    if (input == 0) decorate({input = variable(spv::StorageClassInput, usual_type), spv::DecorationBuiltIn, built_in});
    return {emit(spv::OpLoad, input_type, {input}), input_type};
  }

  /// Three words that rise with the invocation, the slowest first. The bits of positive floats rise as they do.
  Words invocation_order() {
    const auto words_of = [&](spv::BuiltIn built_in, Id scalar, std::uint32_t count) {
      const auto vector_of = [&](Id component) {
        return count == 1 ? component : type(spv::OpTypeVector, {component, count});
      };
      auto [value, its_type] = load_built_in(built_in, vector_of(scalar));
      if (its_type != vector_of(uint_)) value = emit(spv::OpBitcast, vector_of(uint_), {value});
      Words words;
      for (std::uint32_t i = 0; i < std::min(count, 3U); ++i) {
        words.push_back(count == 1 ? value : emit(spv::OpCompositeExtract, uint_, {value, i}));
      }
      return words;
    };
    if (stage_ == Stage::vertex) {
      return {constant(0), words_of(spv::BuiltInInstanceIndex, uint_, 1)[0],
              words_of(spv::BuiltInVertexIndex, uint_, 1)[0]};
    }
    if (stage_ == Stage::fragment) {
      const Words place = words_of(spv::BuiltInFragCoord, type(spv::OpTypeFloat, {32}), 4);
      return {constant(0), place[1], place[0]};
    }
    const Words id = words_of(spv::BuiltInGlobalInvocationId, uint_, 3);
    return {id[2], id[1], id[0]};
  }

  void append_scalar(Id value, Id its_type, const PrintType& printed, Words& record) {
    if (printed.bits == 64) {
      const Id halves = emit(spv::OpBitcast, type(spv::OpTypeVector, {uint_, 2}), {value});
      for (const std::uint32_t half : {0, 1}) record.push_back(emit(spv::OpCompositeExtract, uint_, {halves, half}));
    } else if (printed.bits == 1) {
      record.push_back(emit(spv::OpSelect, uint_, {value, constant(1), constant(0)}));
    } else if (printed.bits == 32) {
      record.push_back(its_type == uint_ ? value : emit(spv::OpBitcast, uint_, {value}));
    } else if (printed.kind == Kind::floating) {
      record.push_back(emit(spv::OpBitcast, uint_, {emit(spv::OpFConvert, type(spv::OpTypeFloat, {32}), {value})}));
    } else {
      record.push_back(emit(spv::OpUConvert, uint_, {value}));
    }
  }

  void replace(const Instruction& instruction) {
    spirv::PrintCall call(module_, instruction);
    Words record{emit(spv::OpLoad, uint_, {word_at(spv::StorageClassUniform, {command_, constant(0)})}),
                 constant(sites_.size())};
    std::ranges::copy(invocation_order(), std::back_inserter(record));
    for (std::size_t i = 0; i < call.types.size(); ++i) {
      PrintType& printed = call.types[i];
      const Id value = call.arguments[i];
      const Id whole = module_.definition(value).type;
      const Id scalar = printed.count == 1 ? whole : module_.definition(whole).operand(0);
      for (std::uint32_t j = 0; j < printed.count; ++j) {
        append_scalar(printed.count == 1 ? value : emit(spv::OpCompositeExtract, scalar, {value, j}), scalar, printed,
                      record);
      }
      if (printed.kind == Kind::floating && printed.bits < 32) printed.bits = 32;
    }
    if (record.size() > longest_record_words) unsupported("{}: this printf has too many arguments", call.place);
    sites_.push_back({std::move(call), stage_});
    append(record);
  }

  void append(const Words& record) {
    const Id scope =
        constant(module_.declares(spv::CapabilityVulkanMemoryModel) ? spv::ScopeQueueFamily : spv::ScopeDevice);
    const Id zero = constant(0);
    const auto add_to = [&](std::uint32_t counter, Id amount) {
      return emit(spv::OpAtomicIAdd, uint_, {word_at(storage_, {buffer_, constant(counter)}), scope, zero, amount});
    };
    const auto fits = [&](Id start) {
      return emit(spv::OpULessThan, type(spv::OpTypeBool, {}), {start, constant(print_capacity_words)});
    };
    const auto select = [&](Id condition, Id one, Id other) {
      return emit(spv::OpSelect, uint_, {condition, one, other});
    };
    // Once the buffer is full its count stops rising, so that it cannot wrap.
    const Id start = add_to(0, select(fits(add_to(0, zero)), constant(record.size()), zero));
    const Id has_room = fits(start);
    add_to(1, select(has_room, zero, constant(1)));
    const Id first = select(has_room, start, constant(print_scrap_start));
    for (std::uint32_t i = 0; i < record.size(); ++i) {
      const Id index = emit(spv::OpIAdd, uint_, {first, constant(i)});
      const Id word = word_at(storage_, {buffer_, constant(2), index});
      code_->emplace_back(spv::OpStore, Words{word, record[i]});
    }
  }

  const Module& module_;
  const Instruction& entry_;
  Stage stage_;
  RecordSites& sites_;
  spirv::Writer writer_;

  Words interface_;  // The entry's operands.
  Code decorations_;
  Code declarations_;
  std::map<const Instruction*, Code> replacements_;
  Code* code_ = nullptr;

  std::map<std::pair<spv::Op, Words>, Id> types_;
  std::map<std::uint32_t, Id> constants_;
  std::map<spv::BuiltIn, std::pair<Id, Id>> built_ins_;
  Id uint_;
  spv::StorageClass storage_{};
  Id buffer_ = 0;
  Id command_ = 0;
};

}  // namespace

bool prints(const Shader& shader) {
  return !reachable_calls(*shader.module, entry_point_of(*shader.module, shader)).empty();
}

Module with_print_buffer(const Module& module, const Shader& shader, std::uint32_t set, std::uint32_t binding,
                         RecordSites& sites) {
  return Rewriter(module, shader, sites).run(set, binding);
}

}  // namespace spry::device
