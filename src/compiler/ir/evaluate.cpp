#include "compiler/ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/error.hpp"
#include "support/half.hpp"

namespace spry::ir {
namespace {

std::uint64_t reverse_bits(std::uint64_t bits, unsigned width) {
  std::uint64_t reversed = 0;
  for (unsigned i = 0; i < width; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

std::uint64_t evaluate_integer(Op op, Type type, std::uint64_t a, std::uint64_t b) {
  const unsigned width = bits_of(type);
  const std::int64_t signed_a = sign_extend(a, type);
  const std::int64_t signed_b = sign_extend(b, type);
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::umul_high: return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> width);
    case Op::smul_high: return static_cast<std::uint64_t>(static_cast<__int128_t>(signed_a) * signed_b >> width);
    case Op::udiv: return b == 0 ? a : a / b;
    case Op::urem: return b == 0 ? 0 : a % b;
    case Op::sdiv: return b == 0 ? a : signed_b == -1 ? 0 - a : signed_a / signed_b;
    case Op::srem: return b == 0 || signed_b == -1 ? 0 : signed_a % signed_b;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shl: return a << (b % width);
    case Op::lshr: return a >> (b % width);
    case Op::ashr: return signed_a >> (b % width);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::smin: return std::min(signed_a, signed_b);
    case Op::smax: return std::max(signed_a, signed_b);
    case Op::popcount: return std::popcount(a);
    case Op::leading_zeros: return width - std::bit_width(a);
    case Op::trailing_zeros: return std::min<unsigned>(std::countr_zero(a), width);
    case Op::bit_reverse: return reverse_bits(a, width);
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::ult: return a < b;
    case Op::ule: return a <= b;
    case Op::slt: return signed_a < signed_b;
    case Op::sle: return signed_a <= signed_b;
    default: internal_error("{} is not an integer operation", name_of(op));
  }
}

// A double has over twice a float's digits, so rounding twice gives the same as rounding once.
std::uint64_t evaluate_float(Op op, Type type, std::span<const std::uint64_t> operands) {
  const auto operand = [&](std::size_t i) { return i < operands.size() ? float_value(type, operands[i]) : 0.0; };
  const double a = operand(0);
  const double b = operand(1);
  const std::uint64_t sign = 1ULL << (bits_of(type) - 1);
  switch (op) {
    case Op::feq: return a == b;
    case Op::flt: return a < b;
    case Op::fle: return a <= b;
    case Op::fadd: return float_bits(type, a + b);
    case Op::fsub: return float_bits(type, a - b);
    case Op::fmul: return float_bits(type, a * b);
    case Op::fdiv: return float_bits(type, a / b);
    case Op::fma:
      if (type != Type::f32) return float_bits(type, std::fma(a, b, operand(2)));
      return float_bits(type, std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(operand(2))));
    case Op::fmin: return operands[a < b ? 0 : 1];
    case Op::fmax: return operands[a > b ? 0 : 1];
    case Op::fneg: return operands[0] ^ sign;
    case Op::fabs: return operands[0] & ~sign;
    case Op::sqrt: return float_bits(type, std::sqrt(a));
    case Op::floor: return float_bits(type, std::floor(a));
    case Op::ceil: return float_bits(type, std::ceil(a));
    case Op::trunc: return float_bits(type, std::trunc(a));
    case Op::round_even: return float_bits(type, std::isinf(a) ? a : std::copysign(a - std::remainder(a, 1.0), a));
    default: internal_error("{} is not a float operation", name_of(op));
  }
}

template <class Integer>
std::uint64_t integer_to_float(Type type, Integer value) {
  return float_bits(type, type == Type::f32 ? static_cast<float>(value) : static_cast<double>(value));
}

std::uint64_t saturate(double value, Type type, bool is_signed) {
  const std::uint64_t highest = all_ones(type) >> (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, std::bit_width(highest));
  if (std::isnan(value)) return 0;
  if (value >= limit) return highest;
  if (!is_signed) return static_cast<std::uint64_t>(std::max(value, 0.0));
  return static_cast<std::int64_t>(std::max(value, -limit));
}

std::uint64_t evaluate_unmasked(Op op, Type type, Type from, std::span<const std::uint64_t> operands) {
  const std::uint64_t a = operands[0];
  switch (op) {
    case Op::select: return operands[a != 0 ? 1 : 2];
    case Op::zext:
    case Op::narrow:
    case Op::bitcast: return a;
    case Op::sext: return sign_extend(a, from);
    case Op::float_convert: return float_bits(type, float_value(from, a));
    case Op::signed_to_float: return integer_to_float(type, sign_extend(a, from));
    case Op::unsigned_to_float: return integer_to_float(type, a);
    case Op::float_to_signed: return saturate(float_value(from, a), type, true);
    case Op::float_to_unsigned: return saturate(float_value(from, a), type, false);
    default:
      return is_float(from) ? evaluate_float(op, from, operands) : evaluate_integer(op, from, a, operands.back());
  }
}

}  // namespace

std::uint64_t evaluate(Op op, Type type, Type operand_type, std::span<const std::uint64_t> operands) {
  return evaluate_unmasked(op, type, operand_type, operands) & all_ones(type);
}

std::uint64_t float_bits(Type type, double value) {
  if (type == Type::f16) return to_half(value);
  if (type == Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

double float_value(Type type, std::uint64_t bits) {
  if (type == Type::f16) return from_half(bits);
  if (type == Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::uint64_t identity_of(Op op, Type type) {
  switch (op) {
    case Op::mul: return 1;
    case Op::bit_and:
    case Op::umin: return all_ones(type);
    case Op::smin: return all_ones(type) / 2;
    case Op::smax: return all_ones(type) / 2 + 1;
    case Op::fmul: return float_bits(type, 1);
    case Op::fmin: return float_bits(type, HUGE_VAL);
    case Op::fmax: return float_bits(type, -HUGE_VAL);
    default: return 0;
  }
}

}  // namespace spry::ir
