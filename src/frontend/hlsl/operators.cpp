#include "frontend/hlsl/operators.hpp"

#include <algorithm>

namespace spry::frontend::hlsl {
namespace {

struct Operator {
  std::string_view sign;
  spv::Op on_floats;
  spv::Op on_signed;
  spv::Op on_unsigned;
  bool compares = false;
};

constexpr Operator binary_operators[] = {
    {"+", spv::OpFAdd, spv::OpIAdd, spv::OpIAdd},
    {"-", spv::OpFSub, spv::OpISub, spv::OpISub},
    {"*", spv::OpFMul, spv::OpIMul, spv::OpIMul},
    {"/", spv::OpFDiv, spv::OpSDiv, spv::OpUDiv},
    {"%", spv::OpFRem, spv::OpSRem, spv::OpUMod},
    {"&", spv::OpNop, spv::OpBitwiseAnd, spv::OpBitwiseAnd},
    {"|", spv::OpNop, spv::OpBitwiseOr, spv::OpBitwiseOr},
    {"^", spv::OpNop, spv::OpBitwiseXor, spv::OpBitwiseXor},
    {"==", spv::OpFOrdEqual, spv::OpIEqual, spv::OpIEqual, true},
    {"!=", spv::OpFUnordNotEqual, spv::OpINotEqual, spv::OpINotEqual, true},
    {"<", spv::OpFOrdLessThan, spv::OpSLessThan, spv::OpULessThan, true},
    {"<=", spv::OpFOrdLessThanEqual, spv::OpSLessThanEqual, spv::OpULessThanEqual, true},
    {">", spv::OpFOrdGreaterThan, spv::OpSGreaterThan, spv::OpUGreaterThan, true},
    {">=", spv::OpFOrdGreaterThanEqual, spv::OpSGreaterThanEqual, spv::OpUGreaterThanEqual, true},
};

/// Only the low bits of the count matter, and its type has no say in the result's.
Value shifted(Context& c, const Value& left, std::string_view sign, const Value& right) {
  Type type = common_type(c, {left, right});
  if (is_float(type.scalar)) fail(c.at, "{} takes integers, not {}", sign, to_string(type));
  if (left.type.scalar == Scalar::boolean) {
    type.scalar = Scalar::i32;
  } else if (!is_literal(left.type.scalar)) {
    type.scalar = left.type.scalar;
  } else if (!is_literal(type.scalar) && bits_of(type.scalar) != 64) {
    type.scalar = concrete(c, left).type.scalar;
  }
  const Value count = apply(c, spv::OpBitwiseAnd, type.scalar,
                            {convert(c, right, type), constant_of(c, type, bits_of(type.scalar) - 1)});
  const spv::Op opcode = sign == "<<"             ? spv::OpShiftLeftLogical
                         : is_signed(type.scalar) ? spv::OpShiftRightArithmetic
                                                  : spv::OpShiftRightLogical;
  return apply(c, opcode, type.scalar, {convert(c, left, type), count});
}

}  // namespace

Value unary(Context& c, std::string_view sign, const Value& operand) {
  if (sign == "!") return apply(c, spv::OpLogicalNot, Scalar::boolean, {convert_each(c, operand, Scalar::boolean)});
  const Scalar scalar = operand.type.scalar == Scalar::boolean ? Scalar::i32 : operand.type.scalar;
  Value number = convert_each(c, operand, scalar);
  if (sign == "+") return number;
  if (sign == "-") return apply(c, is_float(scalar) ? spv::OpFNegate : spv::OpSNegate, scalar, {number});
  if (is_float(scalar)) fail(c.at, "~ takes integers, not {}", to_string(operand.type));
  return apply(c, spv::OpNot, scalar, {number});
}

Value binary(Context& c, const Value& left, std::string_view sign, const Value& right) {
  if (sign == "<<" || sign == ">>") return shifted(c, left, sign, right);
  Type type = common_type(c, {left, right});
  if (sign == "&&" || sign == "||") {
    type.scalar = Scalar::boolean;
    return apply(c, sign == "&&" ? spv::OpLogicalAnd : spv::OpLogicalOr, type.scalar,
                 {convert(c, left, type), convert(c, right, type)});
  }
  if (type.scalar == Scalar::boolean) type.scalar = Scalar::i32;
  const Scalar scalar = type.scalar;
  const Operator& rule = *std::ranges::find(binary_operators, sign, &Operator::sign);
  const spv::Op opcode = is_float(scalar) ? rule.on_floats : is_signed(scalar) ? rule.on_signed : rule.on_unsigned;
  if (opcode == spv::OpNop) fail(c.at, "{} takes integers, not {}", sign, to_string(type));
  const Value a = convert(c, left, type);
  const Value b = convert(c, right, type);
  // Vulkan leaves OpSRem undefined for negative operands.
  if (opcode == spv::OpSRem) return binary(c, a, "-", binary(c, binary(c, a, "/", b), "*", b));
  Value result = apply(c, opcode, rule.compares ? Scalar::boolean : scalar, {a, b});
  if (opcode != spv::OpUDiv && opcode != spv::OpUMod) return result;
  // Direct3D defines an unsigned division by zero: the quotient and the remainder have every bit set.
  return select(c, binary(c, b, "==", 0), constant_of(c, type, -1), result);
}

Value binary(Context& c, const Value& left, std::string_view sign, std::int64_t right) {
  return binary(c, left, sign, integer_constant(c, Scalar::literal_int, right));
}

Value select(Context& c, const Value& test, const Value& yes, const Value& no) {
  const Value truth = convert_each(c, test, Scalar::boolean);
  const std::optional<std::int64_t> known = known_integer(c, truth);
  Scalar scalar = common_type(c, {yes, no}).scalar;
  const Type shape = common_type(c, {truth, yes, no});
  if (is_literal(scalar) && !known) scalar = shape.scalar;
  const Type type = shape.with(scalar);
  if (known) return convert(c, *known != 0 ? yes : no, type);
  return apply(c, spv::OpSelect, scalar,
               {convert(c, truth, type.with(Scalar::boolean)), convert(c, yes, type), convert(c, no, type)});
}

Value as_condition(Context& c, const Value& value) {
  if (!value.type.is_single()) {
    fail(c.at, "a condition must be a scalar, not {}{}", to_string(value.type),
         value.type.is_numeric() ? "; use any() or all()" : "");
  }
  return convert(c, value, Scalar::boolean);
}

void emit_if(Context& c, const Value& condition, const std::function<void()>& yes, const std::function<void()>& no,
             std::uint32_t control) {
  const Id taken = c.code.new_id();
  const Id merge = c.code.new_id();
  const Id other = no ? c.code.new_id() : merge;
  c.code.perform(spv::OpSelectionMerge, {merge, literal(control)});
  c.code.perform(spv::OpBranchConditional, {condition.id, taken, other});
  c.code.begin_block(taken);
  yes();
  if (no) {
    c.code.branch(merge);
    c.code.begin_block(other);
    no();
  }
  c.code.begin_block(merge);
}

}  // namespace spry::frontend::hlsl
