#include "spirv/validator_input.hpp"

#include <spirv/unified1/OpenCL.std.h>

#include <bit>

#include "spirv/mend.hpp"
#include "spirv/newer_rules.hpp"
#include "spirv/tools.hpp"
#include "spirv/writer.hpp"

namespace spry::spirv {
namespace {

bool is_kernel_printf(const Module& module, const Instruction& instruction) {
  if (instruction.opcode != spv::OpExtInst || instruction.operands.size() < 2) return false;
  const Instruction* set = module.find(instruction.operand(0));
  return instruction.operand(1) == OpenCLLIB::Printf && set != nullptr && set->opcode == spv::OpExtInstImport &&
         set->string(0) == "OpenCL.std";
}

/// LLVM's back end gives OpenCL's `any` and `all` their integers, whose sign bits are meant.
bool tests_sign_bits(const Module& module, const Instruction& instruction) {
  if ((instruction.opcode != spv::OpAny && instruction.opcode != spv::OpAll) || !is_from_llvm_back_end(module))
    return false;
  const Instruction* type = &module.definition(module.definition(instruction.operand(0)).type);
  if (type->opcode == spv::OpTypeVector) type = &module.definition(type->operand(0));
  return type->opcode == spv::OpTypeInt && module.definition(instruction.type).opcode == spv::OpTypeBool;
}

bool is_odd_integer(const Instruction& type) {
  return type.opcode == spv::OpTypeInt && (type.operand(0) < 8 || !std::has_single_bit(type.operand(0)));
}

/// The validator knows the capability for integers of any width, but not what it allows. It is shown whole widths,
/// and so must overlook equal types and conversions between them. Gives whether it wrote the instruction.
bool write_as_whole_widths(const Module& module, const Instruction& instruction, Writer& writer) {
  const auto is_odd = [&](Id type) { return is_odd_integer(module.definition(type)); };
  if (instruction.opcode == spv::OpExtension && instruction.string(0).ends_with("_arbitrary_precision_integers")) {
    writer.add(spv::OpExtension, string_words("SPV_VALIDATOR_ignore_type_decl_unique"));
  } else if (instruction.opcode == spv::OpCapability &&
             instruction.operand(0) == spv::CapabilityArbitraryPrecisionIntegersINTEL) {
    writer.add(spv::OpCapability, {spv::CapabilityInt64});
  } else if (is_odd_integer(instruction)) {
    writer.add(spv::OpTypeInt, {instruction.result, instruction.operand(0) > 32 ? 64U : 32U, instruction.operand(1)});
  } else if ((instruction.opcode == spv::OpUConvert || instruction.opcode == spv::OpSConvert) &&
             (is_odd(instruction.type) || is_odd(module.definition(instruction.operand(0)).type))) {
    writer.add(spv::OpUndef, {instruction.type, instruction.result});
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<std::uint32_t> validator_input(const Module& module, std::span<const spv::Capability> added_capabilities) {
  const bool keep_names = quick_to_name(module);
  const bool is_kernel = module.declares(spv::CapabilityKernel);
  if (keep_names && !is_kernel && added_capabilities.empty()) return words_within_newer_rules(module);
  const bool has_odd_widths = is_kernel && module.declares(spv::CapabilityArbitraryPrecisionIntegersINTEL);
  Writer writer(module);
  for (const spv::Capability capability : added_capabilities) writer.add(spv::OpCapability, {capability});
  for (const Instruction& instruction : module.instructions()) {
    if (is_kernel && (is_kernel_printf(module, instruction) || tests_sign_bits(module, instruction))) {
      // Older validators refuse the format strings that clang passes.
      writer.add(spv::OpUndef, {instruction.type, instruction.result});
    } else if (!keep_names && instruction.opcode == spv::OpName) {
      writer.add(spv::OpName, string_words(std::to_string(instruction.operand(0)), {instruction.operand(0)}));
    } else if (!has_odd_widths || !write_as_whole_widths(module, instruction, writer)) {
      writer.copy(instruction);
    }
  }
  return words_within_newer_rules(writer.finish());
}

}  // namespace spry::spirv
