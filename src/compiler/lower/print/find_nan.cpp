// The search for the first NaN. It watches the module's own instructions, and so not the insides of our inline maths.
#include <algorithm>
#include <limits>
#include "compiler/lower/print/printing.hpp"
#include "compiler/lower/small_floats.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

/// The operands of an instruction that computes with floats, rather than moving them.
std::span<const Id> arithmetic_operands(const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if (opcode == spv::OpExtInst) return instruction.operands_from(2);
  const bool computes = (opcode >= spv::OpFNegate && opcode <= spv::OpDot) || opcode == spv::OpFConvert ||
                        opcode == spv::OpQuantizeToF16 || opcode == spv::OpConvertSToF ||
                        opcode == spv::OpConvertUToF || opcode == spirv::recent::op_fma;
  return computes ? instruction.operands : std::span<const Id>();
}

/// The word after so many spaces.
std::string word_of(std::string_view text, int place) {
  for (; place > 0 && text.find(' ') != std::string_view::npos; --place) text.remove_prefix(text.find(' ') + 1);
  return std::string(text.substr(0, text.find(' ')));
}

}  // namespace

Phrase Printing::operation(const Instruction& instruction, std::span<const Id> operands) {
  constexpr std::pair<spv::Op, const char*> signs[] = {
      {spv::OpFAdd, " + "}, {spv::OpFSub, " - "}, {spv::OpFMul, " * "}, {spv::OpFDiv, " / "}};
  const spv::Op opcode = instruction.opcode;
  const bool multiplies = opcode >= spv::OpVectorTimesScalar && opcode <= spv::OpMatrixTimesMatrix;
  const auto* sign =
      std::ranges::find(signs, multiplies ? spv::OpFMul : opcode, &std::pair<spv::Op, const char*>::first);
  const bool is_infix = sign != std::end(signs);
  Phrase phrase;
  if (!is_infix) {
    const std::string text = source_.instruction(&instruction - module_.instructions().data());
    phrase.format = (opcode == spv::OpExtInst ? word_of(text, 5) : word_of(text, 2).substr(2)) + "(";
  }
  for (const Id& operand : operands) {
    if (&operand != operands.data()) phrase.format += is_infix ? sign->second : ", ";
    add_value(phrase, operand);
  }
  phrase.format += is_infix ? " = " : ") = ";
  add_value(phrase, instruction.result);
  return phrase;
}

void Printing::look_for_nan(const Instruction& instruction) {
  const std::span<const Id> operands = arithmetic_operands(instruction);
  if (!has_made_nan_ || operands.empty() || position_of(instruction).label == nullptr) return;
  const auto floats_of = [&](Id id) {
    Exprs parts = lowering_.components(id);
    if (const TypeInfo& type = lowering_.type_of(id); !type.in_memory()) {
      for (Expr& part : parts) part = decode(part, type.encoding);
    }
    std::erase_if(parts, [](const Expr& part) { return !ir::is_float(part.type()); });
    return parts;
  };
  const auto is_finite = [](const Expr& value) { return abs(value) < std::numeric_limits<double>::infinity(); };
  const Exprs results = floats_of(instruction.result);
  if (results.empty()) return;

  Expr makes_one = lowering_.expr(builder_.boolean(false));
  Expr makes_nan = makes_one;
  for (const Expr& result : results) {
    makes_one = makes_one | !is_finite(result);
    makes_nan = makes_nan | is_nan(result);
  }
  // An extended instruction without a float operand, or with a pointer, only unpacks or loads what was there.
  bool computes = instruction.opcode != spv::OpExtInst;
  for (const Id operand : operands) {
    if (lowering_.type_of(operand).kind == TypeInfo::Kind::pointer) return;
    for (const Expr& part : floats_of(operand)) {
      makes_one = makes_one & is_finite(part);
      computes = true;
    }
  }
  if (!computes) return;
  const Expr has_made = lowering_.expr(builder_.load(Type::boolean, *has_made_nan_));
  Phrase phrase = operation(instruction, operands);
  phrase.types.insert(phrase.types.begin(), {.bits = 1});
  phrase.values.insert(phrase.values.begin(), makes_nan);
  call_host(makes_one & !has_made, PrintSite::Action::non_finite, instruction, phrase);
  builder_.store(*has_made_nan_, has_made | makes_one);
}

}  // namespace spry::compiler
