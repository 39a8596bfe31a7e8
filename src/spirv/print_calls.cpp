#include "spirv/print_calls.hpp"

#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/OpenCL.std.h>

#include "spirv/constants.hpp"
#include "spirv/source_text.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

using Kind = PrintType::Kind;

constexpr std::size_t most_arguments = 255;

}  // namespace

std::optional<PrintDialect> print_dialect(const Module& module, const Instruction& instruction) {
  if (instruction.opcode != spv::OpExtInst) return std::nullopt;
  const std::uint32_t number = instruction.operand(1);
  const std::string_view set = module.definition(instruction.operand(0)).string(0);
  if (number == NonSemanticDebugPrintfDebugPrintf && set == debug_printf_set) return PrintDialect::shader;
  if (number == OpenCLLIB::Printf && set == "OpenCL.std") return PrintDialect::kernel;
  return std::nullopt;
}

std::optional<PrintType> print_type(const Module& module, Id type) {
  const Instruction* declaration = module.find(type);
  const auto byte_at = [&](std::size_t operand) { return static_cast<std::uint8_t>(declaration->operand(operand)); };
  switch (declaration != nullptr ? declaration->opcode : spv::OpNop) {
    case spv::OpTypeBool: return PrintType{Kind::unsigned_integer, 1};
    case spv::OpTypeInt: return PrintType{byte_at(1) != 0 ? Kind::signed_integer : Kind::unsigned_integer, byte_at(0)};
    case spv::OpTypeFloat: {
      const std::optional<NumberType> number = number_type(module, type);
      return number ? std::optional(PrintType{Kind::floating, byte_at(0), 1, number->encoding}) : std::nullopt;
    }
    case spv::OpTypePointer:
      if (declaration->operand(0) != spv::StorageClassPhysicalStorageBuffer &&
          !module.declares(spv::CapabilityKernel)) {
        return std::nullopt;
      }
      return PrintType{Kind::pointer, 64};
    case spv::OpTypeVector: {
      std::optional<PrintType> vector = print_type(module, declaration->operand(0));
      if (vector) vector->count = byte_at(1);
      return vector;
    }
    default: return std::nullopt;
  }
}

PrintCall::PrintCall(const Module& module, const Instruction& call)
    : dialect(*print_dialect(module, call)), place(place_of(module, call)) {
  // The validator looks at none of this.
  const auto type_of = [&](Id id) {
    const Instruction* value = module.find(id);
    return value != nullptr ? print_type(module, value->type) : std::nullopt;
  };
  const Instruction* text = call.operands.size() > 2 ? module.find(call.operand(2)) : nullptr;
  const bool is_shader = dialect == PrintDialect::shader;
  if (text == nullptr ||
      (is_shader ? text->opcode != spv::OpString : type_of(text->result).value_or(PrintType()).kind != Kind::pointer)) {
    bad_program("{}: printf's first argument must be its format", place);
  }
  std::size_t scalars = 0;
  for (const Id argument : call.operands_from(3)) {
    const std::optional<PrintType> type = type_of(argument);
    if (!type) bad_program("{}: printf's argument {} is not a number or a vector", place, types.size() + 1);
    arguments.push_back(argument);
    types.push_back(*type);
    scalars += type->count;
  }
  if (types.size() > most_arguments) unsupported("{}: printf takes at most {} arguments", place, most_arguments);
  if (!is_shader) return;
  format = text->string(0);
  format_print(format, dialect, {types, std::vector<std::uint64_t>(scalars)}, place);
}

}  // namespace spry::spirv
