#include "spirv/normalise.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <unordered_set>

#include "spirv/constants.hpp"
#include "spirv/enumerant.hpp"
#include "spirv/interfaces.hpp"
#include "spirv/mend.hpp"
#include "spirv/names.hpp"
#include "spirv/reorder.hpp"
#include "spirv/writer.hpp"

namespace spry::spirv {
namespace {

constexpr std::string_view meaningless_extensions[] = {"SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
                                                       "SPV_GOOGLE_decorate_string",
                                                       "SPV_KHR_relaxed_extended_instruction"};
constexpr std::uint32_t reflection_decorations[] = {spv::DecorationCounterBuffer, spv::DecorationUserSemantic,
                                                    spv::DecorationUserTypeGOOGLE};
constexpr std::uint32_t op_ext_inst_with_forward_refs = 4433;  // Newer than the oldest supported headers.

bool has_unknown_language(const Instruction& instruction) {
  return instruction.opcode == spv::OpSource && !instruction.operands.empty() &&
         !is_known(enumerant<spv::SourceLanguage>(instruction.operands[0]));
}

/// Read from the raw words, since the headers may not know that the opcode has a type and a result.
struct ExtendedInstruction {
  Id result = 0;
  std::string_view set;
  std::uint32_t number = 0;
  std::span<const Id> arguments;

  [[nodiscard]] bool is_meaningless() const {
    if (set == "OpenCL.DebugInfo.100" || set == "DebugInfo" || set == "SPIRV.debug") return true;
    return set.starts_with("NonSemantic.") && set != "NonSemantic.DebugPrintf";
  }
  [[nodiscard]] bool is_debug(std::uint32_t wanted) const {
    return set.starts_with("NonSemantic.Shader.DebugInfo.") && number == wanted;
  }
};

class Normaliser {
 public:
  explicit Normaliser(const Module& module) : module_(module), writer_(module) {
    for (const Instruction& instruction : module.instructions()) {
      if (const auto extended = as_extended(instruction); extended.is_meaningless()) dropped_.insert(extended.result);
      if (instruction.opcode == spv::OpVariable && instruction.operands.size() == 2 &&
          instruction.operands[0] == spv::StorageClassWorkgroup) {
        kept_nulls_.insert(instruction.operands[1]);
      }
      if (instruction.opcode == spv::OpTypePointer && instruction.operands.size() == 2 &&
          (instruction.operands[0] == spv::StorageClassUniform ||
           instruction.operands[0] == spv::StorageClassStorageBuffer)) {
        descriptor_types_.insert(instruction.operands[1]);
      }
    }
  }

  Normalised run() {
    std::vector<std::uint32_t> origins;
    std::uint32_t index = 0;
    for (const Instruction& instruction : module_.instructions()) {
      if (write(instruction)) origins.push_back(index);
      ++index;
    }
    return {writer_.finish(), std::move(origins)};
  }

 private:
  /// Writes one instruction, or none.
  bool write(const Instruction& instruction) {
    if (const auto extended = as_extended(instruction); extended.is_meaningless()) return write_line(extended);
    if (is_meaningless(instruction) || repeats_a_decoration(instruction)) return false;
    if (has_unknown_language(instruction)) {
      std::vector<std::uint32_t> words(instruction.operands.begin(), instruction.operands.end());
      words[0] = spv::SourceLanguageUnknown;
      writer_.add(spv::OpSource, words);
    } else if (const auto integer = null_integer_type(instruction)) {
      std::vector<std::uint32_t> words = integer->literal(0);
      words.insert(words.begin(), {instruction.type, instruction.result});
      writer_.add(spv::OpConstant, words);
    } else {
      writer_.copy(instruction);
    }
    return true;
  }

  /// The type of a null constant that is to be written as a zero.
  [[nodiscard]] std::optional<NumberType> null_integer_type(const Instruction& instruction) const {
    if (instruction.opcode != spv::OpConstantNull || kept_nulls_.contains(instruction.result)) return std::nullopt;
    const std::optional<NumberType> type = number_type(module_, instruction.type);
    return type && type->kind == NumberType::Kind::integer ? type : std::nullopt;
  }

  bool write_line(const ExtendedInstruction& extended) {
    if (extended.is_debug(NonSemanticShaderDebugInfo100DebugNoLine)) {
      writer_.add(spv::OpNoLine, {});
      return true;
    }
    if (!extended.is_debug(NonSemanticShaderDebugInfo100DebugLine) || extended.arguments.size() < 2) return false;
    const Instruction* source = module_.find(extended.arguments[0]);
    const std::span<const Id> file = source == nullptr ? std::span<const Id>() : as_extended(*source).arguments;
    const std::optional<std::uint64_t> line = integer_constant(module_, extended.arguments[1]);
    if (file.empty() || !line) return false;
    writer_.add(spv::OpLine, {file[0], static_cast<std::uint32_t>(*line), 0});
    return true;
  }

  bool repeats_a_decoration(const Instruction& instruction) {
    if (instruction.opcode != spv::OpDecorate && instruction.opcode != spv::OpMemberDecorate) return false;
    const auto bytes = std::as_bytes(instruction.words);
    return !decorations_.emplace(reinterpret_cast<const char*>(bytes.data()), bytes.size()).second;
  }

  /// Its elements are descriptors, which have no stride.
  [[nodiscard]] bool is_array_of_blocks(Id id) const {
    const Instruction* type = module_.find(id);
    if (type == nullptr || (type->opcode != spv::OpTypeArray && type->opcode != spv::OpTypeRuntimeArray)) return false;
    return descriptor_types_.contains(id) && (module_.decoration(type->operand(0), spv::DecorationBlock) ||
                                              module_.decoration(type->operand(0), spv::DecorationBufferBlock));
  }

  [[nodiscard]] bool is_meaningless(const Instruction& instruction) const {
    const auto is_reflection = [&](std::size_t at) {
      return std::ranges::count(reflection_decorations, instruction.operand(at)) != 0;
    };
    switch (instruction.opcode) {
      case spv::OpExtension: return std::ranges::count(meaningless_extensions, instruction.string(0)) != 0;
      case spv::OpName: return dropped_.contains(instruction.operand(0));
      case spv::OpDecorate:
        if (instruction.operand(1) == spv::DecorationArrayStride) return is_array_of_blocks(instruction.operand(0));
        [[fallthrough]];
      case spv::OpDecorateId:
      case spv::OpDecorateString: return is_reflection(1) || dropped_.contains(instruction.operand(0));
      case spv::OpMemberDecorateString: return is_reflection(2);
      default: return false;
    }
  }

  [[nodiscard]] ExtendedInstruction as_extended(const Instruction& instruction) const {
    const std::span<const std::uint32_t> words = instruction.words;
    const std::uint32_t opcode = instruction.opcode;
    if ((opcode != spv::OpExtInst && opcode != op_ext_inst_with_forward_refs) || words.size() < 5) return {};
    const Instruction* set = module_.find(words[3]);
    if (set == nullptr || set->opcode != spv::OpExtInstImport) return {};
    return {words[2], set->string(0), words[4], words.subspan(5)};
  }

  const Module& module_;
  Writer writer_;
  std::unordered_set<Id> dropped_;
  std::unordered_set<Id> descriptor_types_;
  std::unordered_set<std::string_view> decorations_;
  std::unordered_set<Id> kept_nulls_;  // Vulkan lets nothing else initialise shared memory.
};

}  // namespace

Normalised normalise(const Module& module) {
  Normalised result = Normaliser(module).run();
  if (!module.declares(spv::CapabilityKernel)) return result;
  if (is_from_llvm_back_end(module)) result.module = with_pointees_mended(result.module);
  if (is_from_llvm_translator(module)) result.module = with_functions_in_order(result.module);
  result.origins.resize(result.module.instructions().size());  // They serve assembly text, which neither writes.
  result.module = with_complete_interfaces(result.module, module.version());
  return result;
}

std::vector<std::uint32_t> words_with_known_languages(const Module& module) {
  std::vector<std::uint32_t> words = module.words();
  for (const Instruction& instruction : module.instructions()) {
    if (!has_unknown_language(instruction)) continue;
    words[instruction.operands.data() - module.words().data()] = spv::SourceLanguageUnknown;
  }
  return words;
}

}  // namespace spry::spirv
