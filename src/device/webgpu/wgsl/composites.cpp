// Building, taking apart, copying and choosing values.
#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

std::string path_of(const Translator& translator, Id type, std::span<const std::uint32_t> indices) {
  std::string path;
  for (const std::uint32_t index : indices) {
    path += translator.part(type, index);
    type = translator.part_type(type, index);
  }
  return path;
}

/// A copy of `whole` with one part replaced.
std::string changed(Translator& translator, Id whole, const std::string& path, Id part) {
  std::string copy = translator.code.variable(translator.type_name(translator.type_of(whole)));
  translator.code.line("{} = {};", copy, translator.value(whole));
  translator.code.line("{}{} = {};", copy, path, translator.value(part));
  return copy;
}

/// Between types that differ only in their decorations.
std::string copied(Translator& translator, const std::string& value, Id from, Id to) {
  if (translator.type_name(from) == translator.type_name(to)) return value;
  return translator.code.temporary(translator.construct(to, [&](std::uint32_t index) {
    return copied(translator, value + translator.part(from, index), translator.part_type(from, index),
                  translator.part_type(to, index));
  }));
}

std::string selected(Translator& translator, const Instruction& instruction) {
  const Id type = instruction.type;
  if (!translator.is(type, spv::OpTypeStruct) && !translator.is(type, spv::OpTypeArray) &&
      !translator.is(type, spv::OpTypeMatrix)) {
    return expand(translator, "select($2, $1, $0)", instruction);
  }
  std::string result = translator.code.variable(translator.type_name(type));
  translator.code.line(
      "{}", expand(translator, fmt::format("if $0 {{ {0} = $1; }} else {{ {0} = $2; }}", result), instruction));
  return result;
}

std::string shuffled(Translator& translator, const Instruction& instruction) {
  const std::uint32_t in_first = translator.length(translator.type_of(instruction.operand(0)));
  return translator.construct(instruction.type, [&](std::uint32_t index) {
    const std::uint32_t taken = instruction.operand(2 + index);
    return taken < in_first ? translator.component(instruction.operand(0), taken)
                            : translator.component(instruction.operand(1), taken - in_first);
  });
}

std::string composite_expression(Translator& translator, const Instruction& instruction) {
  const auto dynamic_part = [&](Id index) {
    return fmt::format("[min({}, {}u)]", translator.word(index),
                       translator.length(translator.type_of(instruction.operand(0))) - 1);
  };
  switch (instruction.opcode) {
    case spv::OpCompositeConstruct: {
      Texts parts;
      for (const Id part : instruction.operands) parts.push_back(translator.value(part));
      return fmt::format("{}({})", translator.type_name(instruction.type), fmt::join(parts, ", "));
    }
    case spv::OpCompositeExtract:
      return translator.value(instruction.operand(0)) +
             path_of(translator, translator.type_of(instruction.operand(0)), instruction.operands_from(1));
    case spv::OpCompositeInsert:
      return changed(translator, instruction.operand(1),
                     path_of(translator, instruction.type, instruction.operands_from(2)), instruction.operand(0));
    case spv::OpVectorExtractDynamic:
      return translator.value(instruction.operand(0)) + dynamic_part(instruction.operand(1));
    case spv::OpVectorInsertDynamic:
      return changed(translator, instruction.operand(0), dynamic_part(instruction.operand(2)), instruction.operand(1));
    case spv::OpVectorShuffle: return shuffled(translator, instruction);
    case spv::OpSelect: return selected(translator, instruction);
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
      return copied(translator, translator.value(instruction.operand(0)), translator.type_of(instruction.operand(0)),
                    instruction.type);
    default: return "";
  }
}

}  // namespace

bool translate_composite(Translator& translator, const Instruction& instruction) {
  if (instruction.opcode == spv::OpCopyObject &&
      (translator.is(instruction.type, spv::OpTypePointer) || translator.is_handle(instruction.type))) {
    const Id original = instruction.operand(0);
    translator.pointers[instruction.result] = translator.pointer(original);
    if (translator.samplers.contains(original)) translator.samplers[instruction.result] = translator.samplers[original];
    return true;
  }
  const std::string expression = composite_expression(translator, instruction);
  if (!expression.empty()) translator.define(instruction, expression);
  return !expression.empty();
}

}  // namespace spry::device::webgpu::wgsl
