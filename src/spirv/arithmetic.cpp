#include "spirv/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "support/half.hpp"

namespace spry::spirv {
namespace {

using Bits = std::optional<std::uint64_t>;

double quantise_to_half(double value) {
  constexpr double smallest_normal = 0x1p-14;
  const double rounded = from_half(to_half(value));
  return std::abs(rounded) < smallest_normal ? std::copysign(0.0, value) : rounded;
}

/// Rounds once. A double would round a long integer before a float could.
template <class Integer>
std::uint64_t integer_to_float(const NumberType& result, Integer value) {
  return result.from_double(result.bits == 32 ? static_cast<float>(value) : static_cast<double>(value));
}

std::uint64_t float_to_integer(const NumberType& result, double x, bool is_signed) {
  const std::uint64_t highest = result.truncate(~std::uint64_t{0}) >> (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, static_cast<int>(result.bits) - (is_signed ? 1 : 0));
  if (std::isnan(x)) return 0;
  if (x >= limit) return highest;
  if (!is_signed) return static_cast<std::uint64_t>(std::max(x, 0.0));
  return static_cast<std::int64_t>(std::max(x, -limit));
}

Bits unary(spv::Op opcode, const NumberType& result, const Number& operand) {
  const std::uint64_t a = operand.bits;
  const double x = operand.type.to_double(a);
  switch (opcode) {
    case spv::OpSConvert: return operand.type.sign_extend(a);
    case spv::OpUConvert: return a;
    case spv::OpBitcast: return operand.type.bits == result.bits ? Bits(a) : std::nullopt;
    case spv::OpSNegate: return 0 - a;
    case spv::OpNot:
    case spv::OpLogicalNot: return ~a;
    case spv::OpFConvert: return result.from_double(x);
    case spv::OpFNegate: return a ^ std::uint64_t{1} << (result.bits - 1);
    case spv::OpQuantizeToF16: return result.from_double(quantise_to_half(x));
    case spv::OpConvertFToS: return float_to_integer(result, x, true);
    case spv::OpConvertFToU: return float_to_integer(result, x, false);
    case spv::OpConvertSToF: return integer_to_float(result, operand.type.sign_extend(a));
    case spv::OpConvertUToF: return integer_to_float(result, a);
    default: return std::nullopt;
  }
}

Bits signed_division(spv::Op opcode, std::int64_t a, std::int64_t b) {
  if (b == 0) return opcode == spv::OpSDiv ? a : 0;
  if (b == -1) return opcode == spv::OpSDiv ? 0 - static_cast<std::uint64_t>(a) : 0;  // The host would trap on one.
  if (opcode == spv::OpSDiv) return a / b;
  const std::int64_t remainder = a % b;
  const bool takes_divisor_sign = opcode == spv::OpSMod && remainder != 0 && (remainder < 0) != (b < 0);
  return takes_divisor_sign ? remainder + b : remainder;
}

Bits integer_binary(spv::Op opcode, const Number& left, const Number& right) {
  const std::uint64_t a = left.bits;
  const std::uint64_t b = right.bits;
  const std::int64_t signed_a = left.type.sign_extend(a);
  const std::int64_t signed_b = right.type.sign_extend(b);
  const std::uint64_t count = b % left.type.bits;
  switch (opcode) {
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: return b == 0 ? a : a / b;
    case spv::OpUMod: return b == 0 ? 0 : a % b;
    case spv::OpSDiv:
    case spv::OpSRem:
    case spv::OpSMod: return signed_division(opcode, signed_a, signed_b);
    case spv::OpShiftLeftLogical: return a << count;
    case spv::OpShiftRightLogical: return a >> count;
    case spv::OpShiftRightArithmetic: return signed_a >> count;
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpIEqual:
    case spv::OpLogicalEqual: return a == b;
    case spv::OpINotEqual:
    case spv::OpLogicalNotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return signed_a < signed_b;
    case spv::OpSLessThanEqual: return signed_a <= signed_b;
    case spv::OpSGreaterThan: return signed_a > signed_b;
    case spv::OpSGreaterThanEqual: return signed_a >= signed_b;
    default: return std::nullopt;
  }
}

/// A double has over twice the digits of the narrower types, so rounding twice gives what rounding once would.
Bits float_binary(spv::Op opcode, const NumberType& result, double x, double y) {
  switch (opcode) {
    case spv::OpFAdd: return result.from_double(x + y);
    case spv::OpFSub: return result.from_double(x - y);
    case spv::OpFMul: return result.from_double(x * y);
    case spv::OpFDiv: return result.from_double(x / y);
    case spv::OpFRem: return result.from_double(std::fmod(x, y));
    case spv::OpFMod: {
      const double remainder = std::fmod(x, y);
      const bool signs_differ = remainder != 0 && (remainder < 0) != (y < 0);
      return result.from_double(std::copysign(signs_differ ? remainder + y : remainder, y));
    }
    default: return std::nullopt;
  }
}

Bits binary(spv::Op opcode, const NumberType& result, const Number& left, const Number& right) {
  if (left.type.kind != NumberType::Kind::floating) return integer_binary(opcode, left, right);
  return float_binary(opcode, result, left.type.to_double(left.bits), right.type.to_double(right.bits));
}

}  // namespace

Bits evaluate(spv::Op opcode, const NumberType& result, std::span<const Number> operands) {
  Bits bits;
  if (operands.size() == 1) bits = unary(opcode, result, operands[0]);
  if (operands.size() == 2) bits = binary(opcode, result, operands[0], operands[1]);
  if (operands.size() == 3 && opcode == spv::OpSelect) bits = operands[operands[0].bits != 0 ? 1 : 2].bits;
  return bits ? Bits(result.truncate(*bits)) : std::nullopt;
}

}  // namespace spry::spirv
