#include "compiler/lower/small_floats.hpp"

#include <cmath>

#include "compiler/lower/maths.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"

namespace spry::compiler {
namespace {

constexpr unsigned single_fraction_bits = 23;
constexpr int single_bias = 127;
constexpr std::uint32_t single_infinity = 0x7F800000;

/// Whether the magnitude of a number that lies between two codes takes the greater, under a directed rounding.
Expr rounds_away(const Expr& is_negative, spv::FPRoundingMode rounding) {
  if (rounding == spv::FPRoundingModeRTP) return !is_negative;
  return rounding == spv::FPRoundingModeRTN ? is_negative : is_negative.like(0);
}

/// The operands of an instruction that computes with the floats among them, rather than moving or converting them.
std::span<const Id> computed_operands(const spirv::Module& module, const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  const auto is_within = [&](spv::Op first, spv::Op last) { return opcode >= first && opcode <= last; };
  if (opcode == spv::OpExtInst) {
    const std::string_view set = module.definition(instruction.operand(0)).string(0);
    return set == "GLSL.std.450" || set == "OpenCL.std" ? instruction.operands_from(2) : std::span<const Id>();
  }
  if (opcode == spv::OpAtomicFAddEXT || opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT)
    return instruction.operands_from(3);
  const bool computes = is_within(spv::OpFNegate, spv::OpDot) || is_within(spv::OpIsNan, spv::OpUnordered) ||
                        is_within(spv::OpFOrdEqual, spv::OpFUnordGreaterThanEqual) ||
                        is_within(spv::OpDPdx, spv::OpFwidthCoarse) || opcode == spv::OpQuantizeToF16 ||
                        opcode == spirv::recent::op_fma;
  return computes ? instruction.operands : std::span<const Id>();
}

Expr small_dot(Lowering& lowering, const Instruction& instruction) {
  const TypeInfo& type = lowering.types[instruction.type];
  const auto decoded = [&](std::size_t operand) {
    return lowering.map(instruction.operands.subspan(operand, 1),
                        [&](const Exprs& x) { return decode(x[0], type.encoding); });
  };
  return encode(dot(decoded(0), decoded(1)), {.to = type.scalar, .to_encoding = type.encoding});
}

}  // namespace

Expr decode(const Expr& bits, FloatEncoding encoding) {
  if (encoding == FloatEncoding::ieee) return bits;
  const SmallFloat& format = small_float(encoding);
  const unsigned spare_fraction_bits = single_fraction_bits - format.fraction_bits;
  const auto times_power_of_two = [](const Expr& integer, int exponent) {
    return integer.convert(Op::signed_to_float, Type::f32).apply(Op::fmul, std::ldexp(1.0, exponent), ir::flag::exact);
  };
  if (encoding == FloatEncoding::mxint8)
    return times_power_of_two(bits.resize(Type::i32, true), -static_cast<int>(format.fraction_bits));
  const Expr word = bits.resize(Type::i32);
  if (encoding == FloatEncoding::bfloat16) return (word << spare_fraction_bits).as_float();
  if (encoding == FloatEncoding::e8m0) {
    const Expr power = select(equal(word, 0), std::ldexp(1.0, -format.bias), (word << spare_fraction_bits).as_float());
    return select(equal(word, *format.nan), maths::not_a_number, power);
  }
  const Expr code = word & (format.sign_bit() - 1);
  // A denormal goes through an integer, since processors multiply denormals slowly.
  Expr magnitude =
      select(code < (1U << format.fraction_bits),
             times_power_of_two(code, 1 - format.bias - static_cast<int>(format.fraction_bits)),
             ((code << spare_fraction_bits) + ((single_bias - format.bias) << single_fraction_bits)).as_float());
  if (format.nan) magnitude = select(code > format.largest, maths::not_a_number, magnitude);
  if (format.infinity) magnitude = select(equal(code, *format.infinity), maths::infinity, magnitude);
  return (magnitude.as_integer() | (word & format.sign_bit()) << (32 - format.bits)).as_float();
}

Expr encode(const Expr& x, const Conversion& how) {
  const SmallFloat& format = small_float(how.to_encoding);
  if (how.to_encoding == FloatEncoding::e8m0 || how.to_encoding == FloatEncoding::mxint8)
    unsupported("a conversion to {} is not supported on the CPU device, nor allowed by Vulkan", format.name);
  const spv::FPRoundingMode rounding = how.rounding.value_or(spv::FPRoundingModeRTE);
  const Expr is_negative = x.as_integer() < 0;
  const Expr magnitude = x.as_integer() & INT32_MAX;
  const Expr exponent = max(magnitude >> single_fraction_bits, 1);
  const Expr significand = magnitude - ((exponent - 1) << single_fraction_bits);

  // Below the format's least normal number, more bits are dropped. Past 25, all and more are.
  const Expr above_least = exponent - (single_bias + 1 - format.bias);
  const Expr dropped = min(max(-above_least, 0) + (single_fraction_bits - format.fraction_bits), 25);
  const Expr unit = magnitude.like(1) << dropped;
  const bool is_nearest = rounding == spv::FPRoundingModeRTE;
  const Expr increment = is_nearest ? (unit >> 1) - 1 + (significand >> dropped & 1)
                                    : select(rounds_away(is_negative, rounding), unit - 1, 0);
  // The implicit bit adds one to the exponent field, and so does a carry from rounding.
  Expr code = ((significand + increment) >> dropped) + (max(above_least, 0) << format.fraction_bits);

  Expr overflow = code.like(how.saturates ? format.largest : format.overflow());
  if (!is_nearest)
    overflow = select(rounds_away(is_negative, rounding) | equal(magnitude, single_infinity), overflow, format.largest);
  code = select(code > format.largest, overflow, code);
  code = select(magnitude > single_infinity, format.nan.value_or(format.largest), code);
  return select(is_negative, code | format.sign_bit(), code).resize(how.to);
}

Lowers lower_small_float(Lowering& lowering, const Instruction& instruction) {
  for (const Id id : computed_operands(lowering.module, instruction)) {
    // One of OpenCL's operands can be a literal.
    const Instruction* operand = lowering.module.find(id);
    if (operand == nullptr || operand->type == 0 ||
        lowering.module.definition(operand->type).opcode == spv::OpTypeFunction)
      continue;
    const FloatEncoding encoding = lowering.types[operand->type].encoding;
    if (encoding == FloatEncoding::ieee) continue;
    if (instruction.opcode == spv::OpDot) return small_dot(lowering, instruction);
    unsupported("{} on {} is not supported on the CPU device; convert to float first",
                spirv::name_of(instruction.opcode), small_float(encoding).name);
  }
  return std::nullopt;
}

}  // namespace spry::compiler
